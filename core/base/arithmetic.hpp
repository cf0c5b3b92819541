#pragma once

#include <numeric>
#include <vector>

#include "core/base/detail.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail {

constexpr Index divide_up(Index value, Index by) { return (value + by - 1) / by; }
constexpr Index round_up(Index value, Index multiple) {
  return divide_up(value, multiple) * multiple;
}
constexpr double to_double(Index value) { return static_cast<double>(value); }
constexpr double squared(double value) { return value * value; }

/// 0, 1, ..., count - 1.
inline std::vector<Index> indices_below(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

/// Whether it is one of the two types that the library computes in.
constexpr bool is_real(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64;
}

/// Of a real type.
constexpr double epsilon_of(ElementType type) {
  return type == ElementType::float32 ? 0x1p-23 : 0x1p-52;
}

/// `value`, rounded to a floating-point type.
constexpr double rounded_to(ElementType type, double value) {
  return type == ElementType::float32 ? static_cast<float>(value) : value;
}

/// The type of results that depend on inputs of both types.
constexpr ElementType result_type_of(ElementType a, ElementType b) {
  return result_type_of(a) == ElementType::float64 ? ElementType::float64 : result_type_of(b);
}

/// A row stride that starts every row on a cache line and does not map all rows to one cache set.
constexpr Index padded_stride(ElementType type, Index cols) {
  constexpr Index kLine = 64;
  if (cols * size_of(type) < 2 * kLine) return cols;
  const Index bytes = round_up(cols * size_of(type), kLine);
  return (bytes % 1024 == 0 ? bytes + kLine : bytes) / size_of(type);
}

}  // namespace gpupca::detail
