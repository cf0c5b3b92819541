#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "gpupca/error.hpp"
#include "gpupca/half.hpp"

namespace gpupca {

using Index = std::int64_t;

enum class ElementType { uint8, uint16, int32, float32, float64, int8, int16, float16, bfloat16 };

/// Where a view points: into the host's memory, or into that of the context's GPU.
enum class Memory { host, device };

namespace detail {

struct ElementTraits {
  ElementType type;
  std::string_view name;
  ElementType result;
};

// The one table of element types. A new one needs a row here and a case in with_element_type.
template <class T>
inline constexpr std::nullptr_t kTraits = nullptr;
template <>
inline constexpr ElementTraits kTraits<std::uint8_t>{ElementType::uint8, "uint8",
                                                     ElementType::float32};
template <>
inline constexpr ElementTraits kTraits<std::uint16_t>{ElementType::uint16, "uint16",
                                                      ElementType::float32};
template <>
inline constexpr ElementTraits kTraits<std::int32_t>{ElementType::int32, "int32",
                                                     ElementType::float64};
template <>
inline constexpr ElementTraits kTraits<float>{ElementType::float32, "float32",
                                              ElementType::float32};
template <>
inline constexpr ElementTraits kTraits<double>{ElementType::float64, "float64",
                                               ElementType::float64};
template <>
inline constexpr ElementTraits kTraits<std::int8_t>{ElementType::int8, "int8",
                                                    ElementType::float32};
template <>
inline constexpr ElementTraits kTraits<std::int16_t>{ElementType::int16, "int16",
                                                     ElementType::float32};
template <>
inline constexpr ElementTraits kTraits<Float16>{ElementType::float16, "float16",
                                                ElementType::float32};
template <>
inline constexpr ElementTraits kTraits<BFloat16>{ElementType::bfloat16, "bfloat16",
                                                 ElementType::float32};

}  // namespace detail

template <class T>
concept Element = requires {
  detail::kTraits<T>.type;
};

template <Element T>
inline constexpr ElementType element_type_of = detail::kTraits<T>.type;

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
constexpr decltype(auto) with_element_type(ElementType type, Function&& function) {
  switch (type) {
    case ElementType::uint8: return function(std::uint8_t{});
    case ElementType::uint16: return function(std::uint16_t{});
    case ElementType::int32: return function(std::int32_t{});
    case ElementType::float32: return function(float{});
    case ElementType::float64: return function(double{});
    case ElementType::int8: return function(std::int8_t{});
    case ElementType::int16: return function(std::int16_t{});
    case ElementType::float16: return function(Float16{});
    case ElementType::bfloat16: return function(BFloat16{});
  }
  __builtin_unreachable();
}

constexpr Index size_of(ElementType type) {
  return with_element_type(type, [](auto zero) { return Index{sizeof(zero)}; });
}

constexpr std::string_view name_of(ElementType type) {
  return with_element_type(type, []<class T>(T) { return detail::kTraits<T>.name; });
}

constexpr bool is_floating_point(ElementType type) {
  return with_element_type(type, []<class T>(T) { return !std::is_integral_v<T>; });
}

/// The type of the results for data of this type.
constexpr ElementType result_type_of(ElementType input) {
  return with_element_type(input, []<class T>(T) { return detail::kTraits<T>.result; });
}

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_type(ElementType held,
                                                               ElementType wanted) {
  throw InputError(std::string("the matrix holds ")
                       .append(name_of(held))
                       .append(", not ")
                       .append(name_of(wanted)));
}

}  // namespace detail

/// Someone else's matrix. Entry (i, j) is element i * row_stride + j * col_stride of `data`.
template <class Void>
struct BasicView {
  Void* data = nullptr;
  ElementType type = ElementType::float32;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;  ///< in elements
  Index col_stride = 1;  ///< in elements
  Memory memory = Memory::host;

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  [[nodiscard]] BasicView transposed() const {
    return {data, type, cols, rows, col_stride, row_stride, memory};
  }

  [[nodiscard]] BasicView row_range(Index first, Index count) const {
    using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
    Byte* start = static_cast<Byte*>(data) + first * row_stride * size_of(type);
    return {start, type, count, cols, row_stride, col_stride, memory};
  }

  [[nodiscard]] BasicView col_range(Index first, Index count) const {
    return transposed().row_range(first, count).transposed();
  }

  /// The address of entry (i, j). Throws InputError unless T is the element type.
  template <Element T>
  [[nodiscard]] auto* at(Index i = 0, Index j = 0) const {
    if (type != element_type_of<T>) detail::refuse_type(type, element_type_of<T>);
    using Entry = std::conditional_t<std::is_const_v<Void>, const T, T>;
    return static_cast<Entry*>(data) + i * row_stride + j * col_stride;
  }

  /// Entry (i, j) of a view of host memory, whatever the element type.
  double operator()(Index i, Index j) const {
    return with_element_type(type, [&]<class T>(T) { return static_cast<double>(*at<T>(i, j)); });
  }

  /// A MutableView converts to a MatrixView.
  template <std::same_as<const void> Const>
  operator BasicView<Const>() const {
    return {data, type, rows, cols, row_stride, col_stride, memory};
  }
};

using MatrixView = BasicView<const void>;
using MutableView = BasicView<void>;

/// A view with any strides, in elements: a MatrixView of const data, else a MutableView.
template <class T>
auto strided(T* data, Index rows, Index cols, Index row_stride, Index col_stride) {
  using View = std::conditional_t<std::is_const_v<T>, MatrixView, MutableView>;
  return View{data, element_type_of<std::remove_const_t<T>>, rows, cols, row_stride, col_stride};
}

/// Booleans are read as the bytes 0 and 1.
template <class Bool>
requires std::same_as < std::remove_const_t<Bool>,
bool > MatrixView strided(Bool* data, Index rows, Index cols, Index row_stride, Index col_stride) {
  return {data, ElementType::uint8, rows, cols, row_stride, col_stride};
}

/// Rows lie one after another, as in C, NumPy and OpenCV.
template <class T>
auto row_major(T* data, Index rows, Index cols) {
  return strided(data, rows, cols, cols, 1);
}

/// Columns lie one after another, as in Eigen, MATLAB and Fortran.
template <class T>
auto column_major(T* data, Index rows, Index cols) {
  return strided(data, rows, cols, 1, rows);
}

/// The same view, marked as pointing into the GPU's memory.
template <class Void>
BasicView<Void> on_device(BasicView<Void> view) {
  view.memory = Memory::device;
  return view;
}

}  // namespace gpupca
