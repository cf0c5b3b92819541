#include "viz/sheets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"
#include "gpupca/io/tables.hpp"
#include "viz/tiles.hpp"

namespace gpupca::io {
namespace {

constexpr Index kMargin = 6;
constexpr Index kCaptionHeight = 14;  // of each line
constexpr double kCaptionSize = 11;
constexpr Index kLeastTileSide = 90;
constexpr double kMostSheetValues = 1 << 29;

/// A grid of tiles, each with a caption below it. Small images are enlarged by a whole factor.
class Sheet {
 public:
  Sheet(std::string description, ImageShape image, Index rows, Index columns, Index most_side,
        Index caption_lines = 1)
      : image_(image), most_side_(most_side) {
    const Index longest = std::max(image.height, image.width);
    const Index side = longest > most_side ? most_side : round_up(kLeastTileSide, longest);
    tile_ = {std::max<Index>(1, image.height * side / longest),
             std::max<Index>(1, image.width * side / longest)};
    cell_ = {tile_.height + caption_lines * kCaptionHeight + kMargin,
             std::max(tile_.width, kLeastTileSide - 2 * kMargin) + kMargin};
    drawing = {to_double(columns * cell_.width + kMargin), to_double(rows * cell_.height + kMargin),
               std::move(description)};
  }

  void add(Index row, Index column, MatrixView sample, Contrast contrast,
           const std::vector<std::string>& caption) {
    const Box box{to_double(kMargin + column * cell_.width),
                  to_double(kMargin + row * cell_.height), to_double(tile_.width),
                  to_double(tile_.height)};
    drawing.add(Image{box, picture_of_sample(image_, sample, contrast, most_side_)});
    Text line{.at = {box.left, box.bottom() - 2}, .text = "", .size = kCaptionSize};
    for (const std::string& text : caption) {
      line.at.y += kCaptionHeight;
      line.text = fitted_text(text, caption_width(), kCaptionSize);
      drawing.add(line);
    }
  }

  /// A line down the sheet, to the left of a column.
  void add_divider(Index column) {
    const double x = to_double(column * cell_.width + kMargin / 2);
    drawing.add(Line{{{x, 0}, {x, drawing.height}}, kInk, 2});
  }

  Drawing drawing;

 private:
  [[nodiscard]] double caption_width() const { return to_double(cell_.width - kMargin / 2); }

  ImageShape image_;
  Index most_side_;
  Size tile_, cell_;
};

void require_drawable(ImageShape image, Index features, Index tiles, Index columns) {
  if (image.height < 1 || image.size() != features ||
      (image.channels != 1 && image.channels != 3)) {
    throw InputError(fmt::format("images of {} x {} x {} do not have the model's {} features",
                                 image.height, image.width, image.channels, features));
  }
  if (tiles < 1) throw InputError("there is nothing to draw");
  if (columns < 1) throw InputError("a sheet needs at least 1 column");
  if (to_double(tiles) * to_double(features) > kMostSheetValues)
    throw InputError(
        fmt::format("a sheet of {} pictures is too large; draw fewer pictures", tiles));
}

/// The data's `rows`, if a sheet can show so many `versions` of each.
Matrix images_to_draw(const Data& data, const std::vector<Index>& rows, Index versions,
                      Index columns) {
  if (!data.schema.image) throw InputError("the data's image shape is not known");
  require_drawable(*data.schema.image, data.view.cols, versions * std::ssize(rows), columns);
  return gather_rows({}, data.rows(), rows);
}

/// Another version of some samples.
struct Version {
  Matrix samples;
  std::string caption;
};

/// Each of the data's `rows`, which are the `originals`, above its versions.
Drawing versions_drawing(const Data& data, const std::vector<Index>& rows, const Matrix& originals,
                         const std::vector<Version>& versions, SheetLayout layout) {
  const Index height = 1 + std::ssize(versions);
  const Index columns = std::min(originals.rows(), layout.columns);
  const Contrast contrast = sample_contrast(originals);
  Sheet sheet(versions.empty() ? "Samples" : "Samples above their estimates", *data.schema.image,
              height * divide_up(originals.rows(), columns), columns, layout.most_side);
  for (Index i = 0; i < originals.rows(); ++i) {
    Index row = height * (i / columns);
    sheet.add(row, i % columns, originals.view().row_range(i, 1), contrast,
              {sample_name(data, rows[i])});
    for (const auto& [samples, caption] : versions)
      sheet.add(++row, i % columns, samples.view().row_range(i, 1), contrast, {caption});
  }
  return std::move(sheet.drawing);
}

}  // namespace

Drawing detail::eigenface_drawing(const Model& model, ImageShape image, Index first, Index count,
                                  SheetLayout layout) {
  const Index tiles = std::min(count, 1 + model.n_components() - first);
  require_drawable(image, model.n_features(), tiles, layout.columns);
  const Index columns = std::min(tiles, layout.columns);
  Sheet sheet("The mean and the components", image, divide_up(tiles, columns), columns,
              layout.most_side);
  for (Index i = 0; i < tiles; ++i) {
    const Index component = first + i - 1;
    const MatrixView vector = component < 0 ? row_major(model.mean().data(), 1, model.n_features())
                                            : model.components().view().row_range(component, 1);
    sheet.add(i / columns, i % columns, vector, full_contrast(vector),
              {component < 0 ? "mean"
                             : fmt::format("{}: {:.2f}%", component + 1,
                                           100 * model.explained_variance_ratio()[component])});
  }
  return std::move(sheet.drawing);
}

Drawing detail::reconstruction_drawing(const Model& model, const Data& data,
                                       const std::vector<Index>& rows,
                                       const std::vector<Index>& components, SheetLayout layout) {
  const Matrix originals = images_to_draw(data, rows, 1 + std::ssize(components), layout.columns);
  std::vector<Version> versions;
  versions.reserve(components.size());
  for (const Index k : components)
    versions.push_back({model.truncated(k).reconstruct(originals), fmt::format("k = {}", k)});
  return versions_drawing(data, rows, originals, versions, layout);
}

Figure eigenface_figure(const Model& model, ImageShape image, Index count, Index columns) {
  const Index tiles = count < 1 ? 0 : 1 + std::min(count, model.n_components());
  return figure_of(eigenface_drawing(model, image, 0, tiles, {columns}));
}

Figure sample_figure(const Data& data, const std::vector<Index>& rows, Index columns) {
  return figure_of(
      versions_drawing(data, rows, images_to_draw(data, rows, 1, columns), {}, {columns}));
}

Figure reconstruction_figure(const Model& model, const Data& data, const std::vector<Index>& rows,
                             const std::vector<Index>& components, Index columns) {
  return figure_of(reconstruction_drawing(model, data, rows, components, {columns}));
}

Figure imputation_figure(const Model& model, const Data& data, const std::vector<Index>& rows,
                         Index columns) {
  const Matrix originals = images_to_draw(data, rows, 2, columns);
  return figure_of(
      versions_drawing(data, rows, originals, {{model.impute(originals), "imputed"}}, {columns}));
}

Figure match_figure(const Gallery& gallery, const Data& probes, const Matches& matches,
                    const std::vector<Index>& rows, Index columns) {
  if (matches.n_probes() != probes.view.rows) throw InputError("the matches are of other probes");
  const Index width = 1 + matches.count;
  const Matrix originals = images_to_draw(probes, rows, width, columns);
  const Contrast contrast = sample_contrast(originals);
  columns = std::min(columns, originals.rows());
  Sheet sheet("Probes beside their matches", *probes.schema.image,
              divide_up(originals.rows(), columns), columns * width, SheetLayout().most_side, 2);
  for (Index column = 1; column < columns; ++column) sheet.add_divider(column * width);
  const GalleryParts& known = gallery.parts();
  for (Index i = 0; i < originals.rows(); ++i) {
    const Index first = rows[i] * matches.count;
    const auto entries = std::span(matches.entries).subspan(first, matches.count);
    const Matrix rebuilt =
        gallery.model().inverse_transform(gather_rows({}, source_of(known.scores), entries));
    const std::string verdict =
        matches.is_known(rows[i]) ? "is " + known.labels[entries[0]] : "is unknown";
    sheet.add(i / columns, i % columns * width, originals.view().row_range(i, 1), contrast,
              {sample_name(probes, rows[i]), verdict});
    for (Index rank = 0; rank < matches.count; ++rank) {
      sheet.add(i / columns, i % columns * width + 1 + rank, rebuilt.view().row_range(rank, 1),
                contrast,
                {fmt::format("{}. {}", rank + 1, known.labels[entries[rank]]),
                 fmt::format("at {:.4g}", matches.distances[first + rank])});
    }
  }
  return figure_of(std::move(sheet.drawing));
}

std::vector<Index> spread_rows(Index total, Index count) {
  std::vector<Index> rows(std::clamp<Index>(count, 0, total));
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = i * total / std::ssize(rows);
  return rows;
}

}  // namespace gpupca::io
