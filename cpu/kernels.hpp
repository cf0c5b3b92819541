#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "core/backend/centered.hpp"
#include "core/base/random.hpp"
#include "cpu/eigh/kernels.hpp"

namespace gpupca::detail::cpu {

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

/// Sets the thin products and `quantize`, for one of Highway's targets.
void set_thin_kernels(std::int64_t target, Kernels& kernels);

/// The best kernels that this processor runs, up to `ceiling`: "generic", "neon", "avx2", "avx512",
/// "avx512-vnni", or empty for none. Throws InputError for another name.
const Kernels& select_kernels(std::string_view ceiling);

}  // namespace gpupca::detail::cpu
