#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "core/backend/centered.hpp"
#include "core/base/random.hpp"

namespace gpupca::detail::cpu {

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

/// The most lines of words in a strip; that many stay in the first-level cache.
inline constexpr Index kPackedGroups = 256;

/// Large products. A word is a real, or holds `group` successive bytes of one column, less 128. A
/// strip holds, for `width` columns, one line of starting values and then `groups` lines of words.
template <class Word>
struct PackedKernels {
  Index width;
  Index group;
  /// Packs the strips that cover a's columns. Missing rows count as 0.
  void (*pack)(const Centered& a, Index groups, Word* strips);
  /// out[i][j] += column i of `left` . column j of `right` in the ranges given, which start on
  /// strips. Where both are the same strips, only for j <= i and a few more.
  void (*multiply)(const Word* left, const Word* right, Index groups, Index row_begin,
                   Index row_end, Index col_begin, Index col_end, Rows<Word> out);
};

/// Large products of floats that are rounded to 16 bits.
struct RoundedKernels {
  PackedKernels<float> packed;  ///< without `pack`
  /// Makes one strip from the lines of two strips of floats, of which the second may be shorter.
  /// Returns the largest step.
  float (*round)(const std::array<Rows<const float>, 2>& halves, Random random, float* strip);
};

/// The reduction keeps the diagonal blocks of this order whole, and else the lower triangle.
inline constexpr Index kEighBlock = 8;
/// The most vectors that are back-transformed at once.
inline constexpr Index kEighBatch = 24;
/// The numbers that a kernel's `work` holds for each row of the matrix.
inline constexpr Index kEighWork = 32;

/// The diagonals below the main one that the first of two stages leaves.
inline constexpr Index kEighBand = 32;
/// The entries that a set of kEighBlock reflectors of the second stage covers.
inline constexpr Index kEighSetLength = kEighBand + kEighBlock - 1;

/// The back-transformation from a tridiagonal matrix: the rows u of `chased`, then those of
/// `whole`, each applied as I - u u'.
struct Reflections {
  Index order;
  Rows<double> full;              ///< row k covers the first k entries
  Rows<double> chased = {};       ///< in sets of kEighBlock
  const Index* starts = nullptr;  ///< each set's first entry, which may be negative
};

/// The reflector of this step is I - u u'. The matrix still lacks the last step's -v w' - w v'.
struct Reflectors {
  double* u;
  double* v;
  double* w;
};

/// A tridiagonal matrix L D L' whose eigenvalues lie between 0 and 8.
struct FactoredTridiagonal {
  Index order;
  const double* diagonal;
  const double* off_diagonal;  ///< entry i joins rows i - 1 and i, and is 0 at both ends
  const double* squares;       ///< of `beside`, but not below 1e-36
  const double* pivots;        ///< D
  const double* coupled;       ///< the diagonal less D
};

/// The steps of the dense eigensolver. Rows are aligned, with two spare blocks at their end.
struct EighKernels {
  /// Finds the u that clears row k. Returns that row's diagonal entry and the one left of it.
  std::pair<double, double> (*reflect)(const double* row, Index k, const Reflectors& step);
  /// Updates one part's blocks of the first k rows, and gives their share of A u.
  void (*sweep)(Rows<double> a, Index k, int part, int parts, const Reflectors& step,
                double* product);
  /// w = A u - (u' A u / 2) u, from the parts' shares.
  void (*conclude)(Rows<double> products, Index k, const Reflectors& step);
  /// Eigenpairs from the `first` largest on; false if one is not accurate. Those of close values
  /// are not orthogonal.
  bool (*pairs)(const FactoredTridiagonal& t, Index first, double* values, Rows<double> vectors,
                double* work);
  /// Clears row k of a band and chases the bulge up and out. `out` gets each step's reflector.
  void (*chase)(Rows<double> band, Index k, Rows<double> out);
  /// Must come before back_transform, for every part.
  void (*prepare)(const Reflections& reflections, int part, int parts);
  void (*back_transform)(const Reflections& reflections, Rows<double> vectors, double* work);
};

/// The single-threaded inner loops, compiled for one instruction set. The integer ones are null
/// where there are no vector instructions.
struct Kernels {
  std::string_view name;
  Index lanes;  ///< floats in a register
  bool has_vnni;
  ThinKernels<float, float, float> floats;
  ThinKernels<double, double, double> doubles;
  ThinKernels<std::uint16_t, float, float> shorts;
  ThinKernels<float, double, double> widened_floats;
  ThinKernels<std::uint8_t, std::int16_t, float> bytes;
  std::tuple<PackedKernels<float>, PackedKernels<double>, PackedKernels<std::int32_t>> packed;
  RoundedKernels rounded;
  /// Rounds `values` in place to multiples of the step returned, and stores the multiples.
  float (*quantize)(float* values, Index count, std::int16_t* multiples);
  /// These do what Backend's do. `convert` needs an output with contiguous rows or no terms, and
  /// `add_moments` adds to its sums. `update_square` does the rows from `begin` to `end`.
  void (*convert)(const Centered& in, MutableView out);
  void (*add_moments)(MatrixView in, const double* shift, double* sums, double* squares);
  bool (*holds_bytes)(MatrixView in);
  void (*center_cross_product)(MatrixView in, MatrixView terms, MutableView out, Index begin,
                               Index end);
  EighKernels eigh;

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

}  // namespace gpupca::detail::cpu
