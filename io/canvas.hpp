#pragma once

#include <string>

#include "gpupca/io/pictures.hpp"

namespace gpupca::io {

/// The values that are drawn as black and as white.
struct Contrast {
  double black;
  double white;
};

Contrast full_contrast(MatrixView values);

/// A white sheet with a grid of tiles, each with a caption below it.
class TileSheet {
 public:
  TileSheet(ImageShape image, Index rows, Index cols);

  /// `sample` is one row of image.size() values.
  void draw(Index row, Index col, MatrixView sample, Contrast contrast, std::string caption);
  [[nodiscard]] Picture finish() && { return std::move(picture_); }

 private:
  std::uint8_t* pixel(Index y, Index x);
  void write(Index top, Index left, std::string caption);

  ImageShape image_;
  Index zoom_;  // small images are enlarged by a whole factor
  Index cell_height_;
  Index cell_width_;
  Picture picture_;
};

}  // namespace gpupca::io
