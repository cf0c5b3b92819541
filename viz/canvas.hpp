#pragma once

#include <array>
#include <string>

#include "gpupca/io/pictures.hpp"

namespace gpupca::io::detail {

/// The values that are drawn as black and as white.
struct Contrast {
  double black;
  double white;
};

Contrast full_contrast(MatrixView values);

using Rgb = std::array<std::uint8_t, 3>;

/// A white picture to draw on. What falls outside it is left out.
class Canvas {
 public:
  explicit Canvas(ImageShape shape);

  void fill(Index top, Index left, Size size, Rgb colour);
  /// `sample` is one row of image.size() values. Shrinking takes means.
  void draw(Index top, Index left, Size size, ImageShape image, MatrixView sample,
            Contrast contrast);
  /// Letters are 7 pixels high, times `zoom`.
  void write(Index top, Index left, Index most_width, std::string text, Index zoom = 1);
  [[nodiscard]] Picture finish() && { return std::move(picture_); }

 private:
  Picture picture_;
};

/// A grid of tiles, each with a caption below it.
class TileSheet {
 public:
  TileSheet(ImageShape image, Index rows, Index cols);

  void draw(Index row, Index col, MatrixView sample, Contrast contrast, std::string caption);
  [[nodiscard]] Picture finish() && { return std::move(canvas_).finish(); }

 private:
  ImageShape image_;
  Index zoom_;  // small images are enlarged by a whole factor
  Index cell_height_;
  Index cell_width_;
  Canvas canvas_;
};

/// The data's `rows`, in memory. A stream is read once.
Matrix chosen_rows(const Data& data, const std::vector<Index>& rows);

}  // namespace gpupca::io::detail
