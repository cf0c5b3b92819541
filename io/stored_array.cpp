#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

#include "gpupca/error.hpp"
#include "io/npy.hpp"

namespace gpupca::io {
namespace {

/// IEEE 754 half precision.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const auto magnitude = std::bit_cast<float>((bits & 0x7fffU) << 13U) * 0x1p112F;
    const float special = (bits & 0x3ffU) == 0 ? INFINITY : NAN;
    const float value = (bits & 0x7c00U) == 0x7c00U ? special : magnitude;
    return (bits & 0x8000U) != 0 ? -value : value;
  }
};

/// Calls `function` with a value of the stored type and one of the library's type for it.
template <class Function>
auto with_types(const StoredArray& array, const Function& function) {
  const Index size = array.item_size;
  if (array.kind == 'f') {
    if (size == 2) return function(Half{}, float{});
    return size == 4 ? function(float{}, float{}) : function(double{}, double{});
  }
  if (array.kind == 'i') {
    if (size == 1) return function(std::int8_t{}, float{});
    if (size == 2) return function(std::int16_t{}, float{});
    return size == 4 ? function(std::int32_t{}, std::int32_t{})
                     : function(std::int64_t{}, double{});
  }
  if (size == 1) return function(std::uint8_t{}, std::uint8_t{});
  if (size == 2) return function(std::uint16_t{}, std::uint16_t{});
  return size == 4 ? function(std::uint32_t{}, double{}) : function(std::uint64_t{}, double{});
}

/// Where each feature of the first sample is stored, in entries. Features count in C order.
std::vector<Index> feature_offsets(const StoredArray& array, Index features) {
  std::vector<Index> offsets(features);
  std::iota(offsets.begin(), offsets.end(), 0);
  if (!array.fortran_order) return offsets;
  for (Index& offset : offsets) {
    Index rest = std::exchange(offset, 0);
    for (std::size_t axis = array.shape.size(); --axis > 0; rest /= array.shape[axis]) {
      offset = offset * array.shape[axis] + rest % array.shape[axis];
    }
    offset *= array.shape[0];
  }
  return offsets;
}

template <class Stored, class Kept>
Matrix converted(const StoredArray& array, Index rows, Index cols) {
  Matrix matrix(element_type_of<Kept>, rows, cols);
  if (matrix.view().empty()) return matrix;
  const std::vector<Index> offsets = feature_offsets(array, cols);
  for (Index i = 0; i < rows; ++i) {
    const char* sample =
        array.bytes.data() + i * (array.fortran_order ? 1 : cols) * array.item_size;
    Kept* row = matrix.mutable_view().at<Kept>(i);
    for (Index j = 0; j < cols; ++j) {
      std::array<char, sizeof(Stored)> bytes{};
      std::memcpy(bytes.data(), sample + offsets[j] * array.item_size, bytes.size());
      if (array.swapped) std::reverse(bytes.begin(), bytes.end());
      row[j] = static_cast<Kept>(std::bit_cast<Stored>(bytes));
    }
  }
  return matrix;
}

std::optional<ImageShape> image_shape_of(const std::vector<Index>& shape) {
  if (shape.size() == 3) return ImageShape{shape[1], shape[2]};
  if (shape.size() != 4) return std::nullopt;
  if (shape[3] == 1 || shape[3] == 3) return ImageShape{shape[1], shape[2], shape[3]};
  if (shape[1] == 1) return ImageShape{shape[2], shape[3]};
  return std::nullopt;
}

}  // namespace

Data samples_of(const StoredArray& array) {
  if (array.kind == 'S') throw FileError("it holds text, not numbers");
  if (array.shape.size() < 2) {
    throw FileError(fmt::format("it has {} dimension(s), but data needs 2 or more: samples first",
                                array.shape.size()));
  }
  const Index rows = array.shape[0];
  const Index cols =
      std::accumulate(array.shape.begin() + 1, array.shape.end(), Index{1}, std::multiplies<>());
  Data data;
  data.image = image_shape_of(array.shape);
  with_types(array, [&]<class Stored, class Kept>(Stored, Kept) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(array.bytes.data()) % sizeof(Kept) == 0;
    const bool in_order = !array.fortran_order || array.shape.size() == 2;
    if (std::is_same_v<Stored, Kept> && !array.swapped && aligned && in_order) {
      const auto* entries = reinterpret_cast<const Kept*>(array.bytes.data());
      data.view = (array.fortran_order ? column_major<const Kept>
                                       : row_major<const Kept>)(entries, rows, cols);
      data.owner = array.owner;
    } else {
      const auto matrix = std::make_shared<Matrix>(converted<Stored, Kept>(array, rows, cols));
      data.view = *matrix;
      data.owner = matrix;
    }
  });
  return data;
}

}  // namespace gpupca::io
