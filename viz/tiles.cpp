#include "viz/tiles.hpp"

#include <algorithm>
#include <cmath>

namespace gpupca::io::detail {

Contrast full_contrast(MatrixView values) {
  Contrast range{HUGE_VAL, -HUGE_VAL};
  for (Index i = 0; i < values.rows; ++i) {
    for (Index j = 0; j < values.cols; ++j)
      range = {std::fmin(range.black, values(i, j)), std::fmax(range.white, values(i, j))};
  }
  return range;
}

Contrast sample_contrast(MatrixView samples) {
  return samples.type == ElementType::uint8 ? Contrast{0, 255} : full_contrast(samples);
}

Picture picture_of_sample(ImageShape image, MatrixView sample, Contrast contrast, Index most_side) {
  const Index longest = std::max(image.height, image.width);
  const Index side = std::min(longest, most_side);
  const ImageShape shape{std::max<Index>(1, image.height * side / longest),
                         std::max<Index>(1, image.width * side / longest), image.channels};
  Picture picture{shape, Matrix(ElementType::uint8, shape.height, shape.width * shape.channels)};
  const double range = contrast.white - contrast.black;
  const auto covered = [](Index at, Index drawn, Index stored) {
    return std::pair(at * stored / drawn, (at + 1) * stored / drawn);
  };
  auto* out = picture.pixels.mutable_view().at<std::uint8_t>();
  for (Index y = 0; y < shape.height; ++y) {
    const auto [y_begin, y_end] = covered(y, shape.height, image.height);
    for (Index x = 0; x < shape.width; ++x) {
      const auto [x_begin, x_end] = covered(x, shape.width, image.width);
      for (Index c = 0; c < image.channels; ++c) {
        double sum = 0;
        for (Index v = y_begin; v < y_end; ++v) {
          for (Index u = x_begin; u < x_end; ++u) sum += sample(0, image.feature_at(v, u, c));
        }
        const double value = sum / static_cast<double>((y_end - y_begin) * (x_end - x_begin));
        const double level = range > 0 ? (value - contrast.black) / range : 0.5;
        *out++ = std::isnan(value) ? 0 : std::lround(255 * std::clamp(level, 0.0, 1.0));
      }
    }
  }
  return picture;
}

}  // namespace gpupca::io::detail
