#pragma once

#include <cstdint>
#include <string_view>

#include "core/centred.hpp"

namespace gpupca::cpu {

/// The rows of a matrix, each contiguous.
template <class T>
struct Rows {
  T* data;
  Index count;
  Index stride;

  T* operator[](Index row) const { return data + row * stride; }
};

template <class T, class Void>
auto rows_of(BasicView<Void> view) {
  auto* data = view.template at<T>();
  return Rows<std::remove_pointer_t<decltype(data)>>{data, view.rows, view.row_stride};
}

/// Products of a few vectors with many rows of data, read where they lie. Integer vectors come with
/// a step (the value of one unit) per vector and run of entries; real ones take a null pointer.
template <class Data, class Vector, class Real>
struct ThinKernels {
  /// out[j][i] = vectors[j] . data[i], over `length` entries. steps[j][run] covers `run` entries.
  void (*dots)(Rows<const Data> data, Rows<const Vector> vectors, Rows<const Real> steps,
               Index length, Rows<Real> out);
  /// out[j] += sum over i of weights[j][i] data[i], with steps[j][0]. Integer weights are padded
  /// with a zero to an even count, and are at most kMaxIntegerRows.
  void (*combine)(Rows<const Data> data, Rows<const Vector> weights, Rows<const Real> steps,
                  Index length, Rows<Real> out);
  Index run;
};

/// 255 * 32767 * 256 < 2^31.
inline constexpr Index kMaxIntegerRows = 256;

/// The exact product of bytes. A word holds `group` successive rows of one column, less 128; a
/// strip holds, for `width` columns, one line of starting values and then `groups` lines of words.
struct ByteSquareKernels {
  Index width;
  Index group;
  /// Packs the strips that cover a's columns. Missing rows and columns count as 0.
  void (*pack)(MatrixView a, Index groups, std::int32_t* strips);
  /// out[i][j] += column i of `left` . column j of `right` in the ranges given, which start on
  /// strips. Where both are the same strips, only for j <= i and a few more.
  void (*multiply)(const std::int32_t* left, const std::int32_t* right, Index groups,
                   Index row_begin, Index row_end, Index col_begin, Index col_end,
                   Rows<std::int32_t> out);
};

/// The single-threaded inner loops, compiled for one instruction set. The integer ones are null
/// where there are no vector instructions.
struct Kernels {
  std::string_view name;
  double flops;         ///< per core, for the planner
  double byte_speedup;  ///< of the exact byte product over float32
  ThinKernels<float, float, float> floats;
  ThinKernels<double, double, double> doubles;
  ThinKernels<std::uint8_t, std::int16_t, float> bytes;
  ByteSquareKernels byte_square;
  /// Rounds `values` in place to multiples of the step returned, and stores the multiples.
  float (*quantize)(float* values, Index count, std::int16_t* multiples);
  /// These do what Backend's do. `convert` needs an output with contiguous rows or no terms, and
  /// `add_moments` adds to its sums. `update_square` does the rows from `begin` to `end`.
  void (*convert)(const Centred& in, MutableView out);
  void (*add_moments)(MatrixView in, const double* shift, double* sums, double* squares);
  bool (*holds_bytes)(MatrixView in);
  void (*update_square)(MatrixView in, MatrixView terms, MutableView out, Index begin, Index end);
  /// Destroys the whole symmetric `a`, and leaves its eigenvalues, in no order, in the first of
  /// three rows of `work`. All rows are aligned, with room for whole registers past one more entry,
  /// which hold numbers. Returns false if it did not converge.
  bool (*small_eigh)(Rows<double> a, Rows<double> vectors, Rows<double> work);

  template <class Real>
  [[nodiscard]] const auto& thin() const {
    if constexpr (std::is_same_v<Real, float>) {
      return floats;
    } else {
      return doubles;
    }
  }
};

/// The best kernels that this processor runs, up to `ceiling`: "generic", "neon", "avx2", "avx512",
/// "avx512-vnni", or empty for none. Throws InputError for another name.
const Kernels& select_kernels(std::string_view ceiling);

}  // namespace gpupca::cpu
