#include "io/canvas.hpp"

#include <fmt/format.h>
#include <stb_easy_font.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "gpupca/error.hpp"

namespace gpupca::io {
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

TileSheet::TileSheet(ImageShape image, Index rows, Index cols)
    : image_(image),
      zoom_((kLeastTileSize - 1) / std::max(image.height, image.width) + 1),
      cell_height_(image.height * zoom_ + kCaptionHeight + kMargin),
      cell_width_(std::max(image.width * zoom_, kLeastTileSize - 2 * kMargin) + kMargin) {
  picture_.shape = {rows * cell_height_ + kMargin, cols * cell_width_ + kMargin, image.channels};
  if (picture_.shape.size() > kMaxSheetBytes) {
    throw InputError(fmt::format("a sheet of {} x {} pixels is too large; draw fewer pictures",
                                 picture_.shape.height, picture_.shape.width));
  }
  picture_.pixels =
      Matrix(ElementType::uint8, picture_.shape.height, picture_.shape.width * image.channels);
  std::fill_n(pixel(0, 0), picture_.shape.size(), 255);
}

std::uint8_t* TileSheet::pixel(Index y, Index x) {
  return picture_.pixels.mutable_view().at<std::uint8_t>(y, x * image_.channels);
}

void TileSheet::draw(Index row, Index col, MatrixView sample, Contrast contrast,
                     std::string caption) {
  const Index top = kMargin + row * cell_height_;
  const Index left = kMargin + col * cell_width_;
  const Index channels = image_.channels;
  const double range = contrast.white - contrast.black;
  for (Index y = 0; y < image_.height * zoom_; ++y) {
    std::uint8_t* out = pixel(top + y, left);
    for (Index x = 0; x < image_.width * zoom_; ++x) {
      for (Index c = 0; c < channels; ++c) {
        const double value = sample(0, image_.feature_at(y / zoom_, x / zoom_, c));
        const double level = range > 0 ? (value - contrast.black) / range : 0.5;
        *out++ = static_cast<std::uint8_t>(std::lround(255 * std::clamp(level, 0.0, 1.0)));
      }
    }
  }
  write(top + image_.height * zoom_ + 4, left, std::move(caption));
}

void TileSheet::write(Index top, Index left, std::string caption) {
  // The font has ASCII only: one mark stands for each other character.
  std::erase_if(caption, [](unsigned char c) { return (c & 0xc0U) == 0x80; });
  std::replace_if(
      caption.begin(), caption.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<FontVertex> vertices(64 * caption.size() + 4);
  const Index rectangles =
      stb_easy_font_print(0, 0, caption.data(), nullptr, vertices.data(),
                          static_cast<int>(vertices.size() * sizeof(FontVertex)));
  const Index channels = image_.channels;
  for (Index r = 0; r < rectangles; ++r) {
    const FontVertex& from = vertices[4 * r];
    const FontVertex& to = vertices[4 * r + 2];
    const Index end = std::min(static_cast<Index>(to.x), cell_width_ - kMargin);
    for (auto y = static_cast<Index>(from.y); y < static_cast<Index>(to.y); ++y) {
      for (auto x = static_cast<Index>(from.x); x < end; ++x) {
        std::fill_n(pixel(top + y, left + x), channels, 0);
      }
    }
  }
}

}  // namespace gpupca::io
