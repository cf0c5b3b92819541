// The decoders' own scalers use other kernels, and data sets such as LFW are defined by this one.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "io/image/image.hpp"

namespace gpupca::io::detail {
namespace {

/// Keys's kernel with a = -1/2.
double cubic(double distance) {
  const double x = std::abs(distance);
  if (x >= 2) return 0;
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
}

Matrix with_rows(const Matrix& plane, Index rows) {
  Matrix out(ElementType::float32, rows, plane.cols());
  const Index cols = plane.cols();
  const double scale = to_double(plane.rows()) / to_double(rows);
  const double stretch = std::max(scale, 1.0);
  for (Index y = 0; y < rows; ++y) {
    const double center = (to_double(y) + 0.5) * scale;
    const Index first = std::max<Index>(0, std::lround(center - 2 * stretch));
    const Index end = std::min<Index>(plane.rows(), std::lround(center + 2 * stretch));
    float* sum = out.mutable_view().at<float>(y);
    std::fill_n(sum, cols, 0.0F);
    float total = 0;
    for (Index source = first; source < end; ++source) {
      const auto weight = static_cast<float>(cubic((to_double(source) + 0.5 - center) / stretch));
      const float* row = plane.view().at<float>(source);
#pragma omp simd
      for (Index x = 0; x < cols; ++x) sum[x] += weight * row[x];
      total += weight;
    }
    for (Index x = 0; x < cols; ++x) sum[x] *= 1 / total;
  }
  return out;
}

Matrix turned(const Matrix& plane) { return {plane.view().transposed(), plane.type()}; }

}  // namespace

Matrix resampled(const Matrix& plane, Size size) {
  // The order in which the matrix in between is the smaller.
  if (size.height * plane.cols() <= plane.rows() * size.width) {
    return turned(with_rows(turned(with_rows(plane, size.height)), size.width));
  }
  return with_rows(turned(with_rows(turned(plane), size.width)), size.height);
}

}  // namespace gpupca::io::detail
