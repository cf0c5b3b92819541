#include "io/array/value_range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gpupca::io::detail {
namespace {

constexpr Index kSampledValues = 1 << 16;

/// Few enough that even a tiny fit does not notice them.
Index sampled_rows(MatrixView data) {
  const Index most =
      std::min(8 + data.rows / 64, 1 + kSampledValues / std::max<Index>(data.cols, 1));
  return std::min(data.rows, most);
}

}  // namespace

ValueRange sampled_range(MatrixView data) {
  ValueRange range{data.type, HUGE_VAL, -HUGE_VAL};
  const Index count = data.empty() ? 0 : sampled_rows(data);
  with_element_type(data.type, [&]<class T>(T) {
    for (Index i = 0; i < count; ++i) {
      const T* row = data.at<T>(i * (data.rows / count));
      using Limits = std::numeric_limits<decltype(+row[0])>;  // NaN passes neither comparison
      auto least = Limits::max();
      auto most = Limits::lowest();
#pragma omp simd reduction(min : least) reduction(max : most)
      for (Index j = 0; j < data.cols; ++j) {
        const auto value = +row[j * data.col_stride];
        least = value < least ? value : least;
        most = value > most ? value : most;
      }
      range = {data.type, std::min<double>(range.min, least), std::max<double>(range.max, most)};
    }
  });
  return range.min <= range.max && std::isfinite(range.max - range.min) ? range
                                                                        : ValueRange{data.type};
}

ValueRange sampled_range(const Data& data) {
  if (!data.stream || data.view.rows == 0) return sampled_range(data.view);
  Matrix buffer(data.view.type, sampled_rows(data.view), data.view.cols);
  return sampled_range(data.stream->read(0, buffer.mutable_view()));
}

}  // namespace gpupca::io::detail
