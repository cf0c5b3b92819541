#pragma once

#include "viz/drawing.hpp"

/// Samples as small pictures.
namespace gpupca::io::detail {

/// The values that are drawn as black and as white.
struct Contrast {
  double black;
  double white;
};

/// From the least value to the greatest.
Contrast full_contrast(MatrixView values);
/// The same, but 0 to 255 for bytes.
Contrast sample_contrast(MatrixView samples);

/// `sample` is one row of image.size() values. It is shrunk to `most_side`, by taking means.
Picture picture_of_sample(ImageShape image, MatrixView sample, Contrast contrast, Index most_side);

}  // namespace gpupca::io::detail
