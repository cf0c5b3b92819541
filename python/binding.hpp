#pragma once

// What the parts of gpupca._native share: arrays in and out, and calls without the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <chrono>

#include "gpupca/gpupca.hpp"
#include "gpupca/io/model_file.hpp"
#include "io/base/names.hpp"

namespace gpupca::python {

namespace nb = nanobind;
using namespace nb::literals;
using io::SavedModel;

using Input = nb::ndarray<nb::ro, nb::ndim<2>>;
using Output = nb::ndarray<nb::ndim<2>>;
using Vector = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using NumpyArray = nb::ndarray<nb::numpy>;

inline nb::dlpack::dtype dtype_of(ElementType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type == ElementType::bfloat16  ? Code::Bfloat
                    : is_floating_point(type)      ? Code::Float
                    : name_of(type).front() == 'u' ? Code::UInt
                                                   : Code::Int;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

inline ElementType type_of(nb::dlpack::dtype dtype) {
  if (dtype == nb::dtype<bool>()) return ElementType::uint8;
  for (const ElementType type : io::kElementTypes) {
    if (dtype == dtype_of(type)) return type;
  }
  throw nb::type_error("the array's type is not one that the library reads");
}

template <class Array>
auto view_of(const Array& array) {
  using Void = std::conditional_t<Array::ReadOnly, const void, void>;
  const bool on_gpu = array.device_type() == nb::device::cuda::value ||
                      array.device_type() == nb::device::cuda_managed::value;
  return BasicView<Void>{array.data(),
                         type_of(array.dtype()),
                         array.shape_ptr()[0],
                         array.shape_ptr()[1],
                         array.stride(0),
                         array.stride(1),
                         on_gpu ? Memory::device : Memory::host};
}

using Flat = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// The arrays of a SciPy matrix in CSR or CSC form, which it keeps alive.
struct Sparse {
  SparseView view;
  std::array<Flat, 3> arrays;
};

inline const SparseView& view_of(const Sparse& sparse) { return sparse.view; }

/// An array that shares a matrix's memory, and keeps `owner`.
template <class Owner>
NumpyArray shared_array(MatrixView view, std::initializer_list<Index> shape,
                        std::unique_ptr<Owner> owner) {
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  const nb::capsule keeper(owner.release(),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return {const_cast<void*>(view.data), sizes.size(), sizes.data(), keeper, nullptr,
          dtype_of(view.type)};
}

inline NumpyArray array_of(Matrix matrix) {
  const MatrixView view = matrix;
  return shared_array(view, {view.rows, view.cols}, std::make_unique<Matrix>(std::move(matrix)));
}

inline NumpyArray array_of(const std::vector<double>& values,
                           ElementType type = ElementType::float64) {
  auto row = std::make_unique<Matrix>(row_major(values.data(), 1, std::ssize(values)), type);
  const MatrixView view = *row;
  return shared_array(view, {view.cols}, std::move(row));
}

inline std::vector<double> values_of(const Vector& vector) {
  return {vector.data(), vector.data() + vector.size()};
}

using Weights = std::optional<Vector>;

inline std::span<const double> span_of(const Weights& weights) {
  return weights ? std::span(weights->data(), weights->size()) : std::span<const double>();
}

inline thread_local std::chrono::steady_clock::time_point next_signal_check;
inline constexpr std::chrono::milliseconds kSignalPeriod(50);  // waiting for the GIL may take 5 ms

/// Is called with each stage and its fraction. Whoever sets it keeps it alive.
inline thread_local nb::handle progress_listener;

/// Runs Python's signal handlers and the listener. If one raises, its exception stays set and the
/// work is cancelled.
inline bool check_signals(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_signal_check) return true;
  next_signal_check = now + kSignalPeriod;
  const nb::gil_scoped_acquire gil;
  try {
    if (progress_listener.is_valid()) progress_listener(progress.stage, progress.fraction);
  } catch (nb::python_error& error) {
    error.restore();
    return false;
  }
  return PyErr_CheckSignals() == 0;
}

template <class Work>
auto without_gil(const Work& work) try {
  const nb::gil_scoped_release released;
  next_signal_check = std::chrono::steady_clock::now() + kSignalPeriod;
  return work();
} catch (const Cancelled&) {
  throw nb::python_error();
}

void bind_accumulator(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_fit_many(nb::module_& module);
void bind_manifold(nb::module_& module);

}  // namespace gpupca::python
