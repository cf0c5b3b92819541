#include "io/array/value_range.hpp"

#include <algorithm>
#include <cmath>

namespace gpupca::io::detail {
namespace {

constexpr Index kSampledValues = 1 << 16;

Index sampled_rows(MatrixView data) {
  return std::min(data.rows, 1 + kSampledValues / std::max<Index>(data.cols, 1));
}

}  // namespace

ValueRange sampled_range(MatrixView data) {
  ValueRange range{data.type, HUGE_VAL, -HUGE_VAL};
  const Index count = data.empty() ? 0 : sampled_rows(data);
  with_element_type(data.type, [&]<class T>(T) {
    for (Index i = 0; i < count; ++i) {
      const T* row = data.at<T>(i * (data.rows / count));
      for (Index j = 0; j < data.cols; ++j) {
        const auto value = static_cast<double>(row[j * data.col_stride]);
        if (value < range.min && std::isfinite(value)) range.min = value;
        if (value > range.max && std::isfinite(value)) range.max = value;
      }
    }
  });
  return range.min <= range.max ? range : ValueRange{data.type};
}

ValueRange sampled_range(const Data& data) {
  if (!data.stream || data.view.rows == 0) return sampled_range(data.view);
  Matrix buffer(data.view.type, sampled_rows(data.view), data.view.cols);
  return sampled_range(data.stream->read(0, buffer.mutable_view()));
}

}  // namespace gpupca::io::detail
