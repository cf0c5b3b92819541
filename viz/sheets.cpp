#include <fmt/format.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "io/array/stored_array.hpp"
#include "viz/canvas.hpp"

namespace gpupca::io {
namespace {

constexpr Index kColumns = 8;

void require_drawable(const Model& model, ImageShape image, Index count) {
  if (image.height < 1 || image.size() != model.n_features() ||
      (image.channels != 1 && image.channels != 3)) {
    throw InputError(fmt::format("images of {} x {} x {} do not have the model's {} features",
                                 image.height, image.width, image.channels, model.n_features()));
  }
  if (count < 1) throw InputError("there is nothing to draw");
}

Index rows_for(Index tiles) { return (tiles + kColumns - 1) / kColumns; }

std::string caption_of(const Data& data, Index row) {
  constexpr std::size_t kFittingLetters = 14;
  if (data.names.empty()) return fmt::format("row {}", row);
  const std::string& name = data.names[row];
  return name.size() <= kFittingLetters ? name : name.substr(name.rfind('/') + 1);
}

}  // namespace

Picture eigenface_sheet(const Model& model, ImageShape image, Index count) {
  require_drawable(model, image, count);
  const Index tiles = 1 + std::min(count, model.n_components());
  TileSheet sheet(image, rows_for(tiles), std::min(tiles, kColumns));
  const MatrixView mean = row_major(model.mean().data(), 1, model.n_features());
  sheet.draw(0, 0, mean, full_contrast(mean), "mean");
  for (Index tile = 1; tile < tiles; ++tile) {
    const MatrixView component = model.components().view().row_range(tile - 1, 1);
    sheet.draw(tile / kColumns, tile % kColumns, component, full_contrast(component),
               fmt::format("{}: {:.2f}%", tile, 100 * model.explained_variance_ratio()[tile - 1]));
  }
  return std::move(sheet).finish();
}

Picture reconstruction_sheet(const Model& model, const Data& data, const std::vector<Index>& rows,
                             const std::vector<Index>& components) {
  if (!data.schema.image) throw InputError("the data's image shape is not known");
  const Index tiles = std::ssize(rows);
  require_drawable(model, *data.schema.image, tiles);
  const Matrix originals = chosen_rows(data, rows);
  const Contrast contrast =
      data.view.type == ElementType::uint8 ? Contrast{0, 255} : full_contrast(originals);
  const Index versions = 1 + std::ssize(components);
  TileSheet sheet(*data.schema.image, versions * rows_for(tiles), std::min(tiles, kColumns));
  for (Index version = 0; version < versions; ++version) {
    const Matrix shown =
        version == 0 ? originals : model.truncated(components[version - 1]).reconstruct(originals);
    for (Index tile = 0; tile < tiles; ++tile) {
      sheet.draw(versions * (tile / kColumns) + version, tile % kColumns,
                 shown.view().row_range(tile, 1), contrast,
                 version == 0 ? caption_of(data, rows[tile])
                              : fmt::format("k = {}", components[version - 1]));
    }
  }
  return std::move(sheet).finish();
}

std::vector<Index> spread_rows(Index total, Index count) {
  std::vector<Index> rows(std::clamp<Index>(count, 0, total));
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = i * total / std::ssize(rows);
  return rows;
}

}  // namespace gpupca::io
