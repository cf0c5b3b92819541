#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "gpupca/error.hpp"
#include "io/image/image.hpp"

namespace gpupca::io::detail {
namespace {

using Weights = std::array<float, 3>;

/// ITU-R BT.601, in the 16-bit fractions that Pillow has, so that 8-bit grays come out the same.
constexpr Weights kLuma = {19595 / 65536.0F, 38470 / 65536.0F, 7471 / 65536.0F};
constexpr Weights kChannelMean = {1 / 3.0F, 1 / 3.0F, 1 / 3.0F};

MatrixView upside_down(MatrixView plane) {
  MatrixView flipped = plane.row_range(plane.rows - 1, plane.rows);
  flipped.row_stride = -plane.row_stride;
  return flipped;
}

MatrixView upright(MatrixView plane, int orientation) {
  if (orientation >= 5) plane = plane.transposed();
  const int flips = (orientation - 1) % 4;  // none, mirrored, both, upside down
  if (flips == 1 || flips == 2) plane = upside_down(plane.transposed()).transposed();
  return flips >= 2 ? upside_down(plane) : plane;
}

/// `red` is the first channel of RGB pixels.
template <class T>
Matrix mixed(MatrixView red, const Weights& weights) {
  Matrix gray(ElementType::float32, red.rows, red.cols);
  for (Index y = 0; y < red.rows; ++y) {
    float* out = gray.mutable_view().at<float>(y);
    const T* pixel = red.at<T>(y);
    for (Index x = 0; x < red.cols; ++x) {
      const T* rgb = pixel + x * red.col_stride;
      out[x] = weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];
    }
  }
  return gray;
}

template <class T>
void store_as(const Matrix& values, float factor, MutableView plane) {
  constexpr float kWhite = std::numeric_limits<T>::max();
  for (Index y = 0; y < plane.rows; ++y) {
    const float* row = values.view().at<float>(y);
    T* out = plane.at<T>(y);
    for (Index x = 0; x < plane.cols; ++x) {
      out[x * plane.col_stride] = static_cast<T>(std::clamp(row[x] * factor + 0.5F, 0.0F, kWhite));
    }
  }
}

}  // namespace

Picture new_picture(ImageShape shape, ElementType type) {
  require_within_limit({shape.height, shape.width});
  return {shape, Matrix(type, shape.height, shape.width * shape.channels)};
}

Crop placed(const Crop& crop, Size image) {
  const Index top = crop.top.value_or((image.height - crop.size.height) / 2);
  const Index left = crop.left.value_or((image.width - crop.size.width) / 2);
  if (top < 0 || left < 0 || crop.size.height > image.height - top ||
      crop.size.width > image.width - left) {
    throw FileError(fmt::format("a crop of {} x {} at row {}, column {} leaves its {} x {} pixels",
                                crop.size.height, crop.size.width, top, left, image.height,
                                image.width));
  }
  return {crop.size, top, left};
}

void store_rounded(const Matrix& values, float factor, MutableView plane) {
  (plane.type == ElementType::uint8 ? store_as<std::uint8_t>
                                    : store_as<std::uint16_t>)(values, factor, plane);
}

Picture preprocess(Decoded decoded, const Preprocessing& steps) {
  const Picture& source = decoded.picture;
  const bool deep = source.pixels.type() == ElementType::uint16;
  const bool keep_deep = steps.bits == 0 ? deep : steps.bits == 16;
  const Index channels = steps.colour == Preprocessing::Colour::rgb ? 3 : 1;
  if (decoded.orientation == 1 && !steps.crop && !steps.resize && deep == keep_deep &&
      channels == source.shape.channels) {
    return std::move(decoded.picture);
  }

  const auto window = [&](Index channel) {
    const MatrixView plane = upright(
        channel_of(source.pixels.view(), source.shape.channels, channel % source.shape.channels),
        decoded.orientation);
    if (!steps.crop) return plane;
    const Crop crop = placed(*steps.crop, {plane.rows, plane.cols});
    return plane.row_range(*crop.top, crop.size.height).col_range(*crop.left, crop.size.width);
  };
  const Size size = steps.resize.value_or(Size{window(0).rows, window(0).cols});
  Picture result = new_picture({size.height, size.width, channels},
                               keep_deep ? ElementType::uint16 : ElementType::uint8);
  const Weights& weights = steps.colour == Preprocessing::Colour::luma ? kLuma : kChannelMean;
  const float factor = deep == keep_deep ? 1 : deep ? 1 / 257.0F : 257;
  for (Index channel = 0; channel < channels; ++channel) {
    Matrix values = channels < source.shape.channels
                        ? (deep ? mixed<std::uint16_t> : mixed<std::uint8_t>)(window(0), weights)
                        : Matrix(window(channel), ElementType::float32);
    if (size != Size{values.rows(), values.cols()}) values = resampled(values, size);
    store_rounded(values, factor, channel_of(result.pixels.mutable_view(), channels, channel));
  }
  return result;
}

}  // namespace gpupca::io::detail
