#include "viz/canvas.hpp"

#include <fmt/format.h>
#include <stb_easy_font.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "gpupca/error.hpp"
#include "io/base/bytes.hpp"

namespace gpupca::io::detail {
namespace {

constexpr Index kMargin = 6;
constexpr Index kCaptionHeight = 14;
constexpr Index kLeastTileSize = 90;
constexpr Index kMaxSheetBytes = Index{1} << 29;

/// What stb_easy_font writes: four of these for each rectangle of a letter.
struct FontVertex {
  float x, y, z;
  std::array<unsigned char, 4> colour;
};

}  // namespace

Contrast full_contrast(MatrixView values) {
  Contrast range{HUGE_VAL, -HUGE_VAL};
  for (Index i = 0; i < values.rows; ++i) {
    for (Index j = 0; j < values.cols; ++j) {
      range = {std::min(range.black, values(i, j)), std::max(range.white, values(i, j))};
    }
  }
  return range;
}

Canvas::Canvas(ImageShape shape) : picture_{shape, {}} {
  if (shape.size() > kMaxSheetBytes) {
    throw InputError(fmt::format("a sheet of {} x {} pixels is too large; draw fewer pictures",
                                 shape.height, shape.width));
  }
  picture_.pixels = Matrix(ElementType::uint8, shape.height, shape.width * shape.channels);
  std::fill_n(picture_.pixels.mutable_view().at<std::uint8_t>(), shape.size(), 255);
}

void Canvas::fill(Index top, Index left, Size size, Rgb colour) {
  const auto [height, width, channels, order] = picture_.shape;
  for (Index y = std::max<Index>(top, 0); y < std::min(top + size.height, height); ++y) {
    for (Index x = std::max<Index>(left, 0); x < std::min(left + size.width, width); ++x)
      std::copy_n(colour.begin(), channels,
                  picture_.pixels.mutable_view().at<std::uint8_t>(y, x * channels));
  }
}

void Canvas::draw(Index top, Index left, Size size, ImageShape image, MatrixView sample,
                  Contrast contrast) {
  const double range = contrast.white - contrast.black;
  const auto covered = [](Index at, Index drawn, Index stored) {
    return std::pair(at * stored / drawn,
                     std::max(at * stored / drawn + 1, (at + 1) * stored / drawn));
  };
  for (Index y = 0; y < size.height; ++y) {
    const auto [y_begin, y_end] = covered(y, size.height, image.height);
    for (Index x = 0; x < size.width; ++x) {
      const auto [x_begin, x_end] = covered(x, size.width, image.width);
      Rgb colour{};
      for (Index c = 0; c < image.channels; ++c) {
        double sum = 0;
        for (Index v = y_begin; v < y_end; ++v) {
          for (Index u = x_begin; u < x_end; ++u) sum += sample(0, image.feature_at(v, u, c));
        }
        const double value = sum / static_cast<double>((y_end - y_begin) * (x_end - x_begin));
        const double level = range > 0 ? (value - contrast.black) / range : 0.5;
        std::fill(colour.begin() + c, colour.end(), std::lround(255 * std::clamp(level, 0.0, 1.0)));
      }
      fill(top + y, left + x, {1, 1}, colour);
    }
  }
}

void Canvas::write(Index top, Index left, Index most_width, std::string text, Index zoom) {
  // The font has ASCII only: one mark stands for each other character.
  std::erase_if(text, [](unsigned char c) { return (c & 0xc0U) == 0x80; });
  text.resize(std::min<std::size_t>(text.size(), most_width));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<FontVertex> vertices(64 * text.size() + 4);
  const Index rectangles =
      stb_easy_font_print(0, 0, text.data(), nullptr, vertices.data(),
                          static_cast<int>(vertices.size() * sizeof(FontVertex)));
  const auto at = [zoom](float place) { return zoom * static_cast<Index>(place); };
  for (Index r = 0; r < rectangles; ++r) {
    const FontVertex& from = vertices[4 * r];
    const FontVertex& to = vertices[4 * r + 2];
    fill(top + at(from.y), left + at(from.x),
         {at(to.y) - at(from.y), std::min(at(to.x), most_width) - at(from.x)}, {});
  }
}

TileSheet::TileSheet(ImageShape image, Index rows, Index cols)
    : image_(image),
      zoom_((kLeastTileSize - 1) / std::max(image.height, image.width) + 1),
      cell_height_(image.height * zoom_ + kCaptionHeight + kMargin),
      cell_width_(std::max(image.width * zoom_, kLeastTileSize - 2 * kMargin) + kMargin),
      canvas_({rows * cell_height_ + kMargin, cols * cell_width_ + kMargin, image.channels}) {}

void TileSheet::draw(Index row, Index col, MatrixView sample, Contrast contrast,
                     std::string caption) {
  const Index top = kMargin + row * cell_height_;
  const Index left = kMargin + col * cell_width_;
  canvas_.draw(top, left, {image_.height * zoom_, image_.width * zoom_}, image_, sample, contrast);
  canvas_.write(top + image_.height * zoom_ + 4, left, cell_width_ - kMargin, std::move(caption));
}

Matrix chosen_rows(const Data& data, const std::vector<Index>& rows) {
  for (const Index row : rows) {
    if (row < 0 || row >= data.view.rows)
      throw InputError(fmt::format("the data has no row {}", row));
  }
  Matrix chosen(data.view.type, std::ssize(rows), data.view.cols);
  const auto take_from = [&](MatrixView chunk, Index first) {
    for (Index i = 0; i < chosen.rows(); ++i) {
      if (rows[i] < first || rows[i] >= first + chunk.rows) continue;
      const Matrix row(chunk.row_range(rows[i] - first, 1), chunk.type);
      std::memcpy(chosen.mutable_view().row_range(i, 1).data, row.view().data,
                  bytes_of(row).size());
    }
  };
  if (data.stream) {
    for_each_chunk({}, *data.stream, take_from);  // a source is only ever read in order
  } else {
    take_from(data.view, 0);
  }
  return chosen;
}

}  // namespace gpupca::io::detail
