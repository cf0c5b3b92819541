#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "core/backend/centered.hpp"
#include "core/base/random.hpp"
#include "cpu/eigh/kernels.hpp"
#include "gpupca/sparse.hpp"

namespace gpupca::detail::cpu {

/// Products of a few vectors with many rows of data, read where they lie. Integer vectors come with
/// a step (the value of one unit) per vector and run of entries; real ones take a null pointer.
template <class Data, class Vector, class Real>
struct ThinKernels {
  /// out[j][i] = vectors[j] . data[i], over `length` entries. steps[j][run] covers `run` entries.
  void (*dots)(Rows<const Data> data, Rows<const Vector> vectors, Rows<const Real> steps,
               Index length, Rows<Real> out);
  /// out[j] += sum over i of weights[j][i] data[i], with steps[j][0]. Integer weights are padded
  /// with a zero to an even count, and are at most kMaxIntegerRows. Meanwhile, it fetches the rows
  /// that lie `next` entries on into the cache, where `dots` will find them.
  void (*combine)(Rows<const Data> data, Rows<const Vector> weights, Rows<const Real> steps,
                  Index length, Rows<Real> out, Index next);
  Index run;
};

/// 255 * 32767 * 256 < 2^31.
inline constexpr Index kMaxIntegerRows = 256;

/// The most lines of words in a strip; that many stay in the first-level cache.
inline constexpr Index kPackedGroups = 256;

/// A part of a product's result. It starts on strips of both operands.
struct Block {
  Index row_begin, row_end, col_begin, col_end;
  bool is_lower;  ///< only the entries with j <= i are needed, though a few more are computed
};

/// Large products. A word is a real, or holds `group` small integers of one column. A strip holds,
/// for `width` columns, one line of starting values and then `groups` lines of words.
template <class Word, class Sum = Word>
struct PackedKernels {
  Index width;
  Index group;
  /// Packs the strips that cover a's columns. Missing rows count as 0, and bytes as 128 less.
  void (*pack)(const Centered& a, Index groups, Word* strips);
  /// out[i][j] += column i of `left` . column j of `right`, within the block.
  void (*multiply)(const Word* left, const Word* right, Index groups, const Block& block,
                   Rows<Sum> out);
};

/// Large products of 16-bit integers, summed in int32 within a strip and in float64 beyond.
struct ShortKernels {
  PackedKernels<std::int32_t, double> packed;  ///< without `pack`
  /// Packs `a`, which has float32 terms, as Backend::rounded_syrk rounds it. Returns the largest
  /// norm of a column, or infinity if an entry is beyond 16 bits.
  float (*round)(const Centered& a, std::optional<Random> random, std::int32_t* strips);
};

/// The single-threaded inner loops, compiled for one instruction set. The integer ones are null
/// where there are no vector instructions.
struct Kernels {
  std::string_view name;
  Index lanes;  ///< floats in a register
  bool has_dot_products;
  ThinKernels<float, float, float> floats;
  ThinKernels<double, double, double> doubles;
  ThinKernels<std::uint16_t, float, float> shorts;
  ThinKernels<float, double, double> widened_floats;
  ThinKernels<std::uint8_t, std::int16_t, float> bytes;
  std::tuple<PackedKernels<float>, PackedKernels<double>, PackedKernels<std::int32_t>> packed;
  ShortKernels rounded;
  /// Backend::sparse_gemm for the lines from `begin` to `end`. It sets their rows of `out` for CSR,
  /// and adds to all rows for CSC.
  void (*sparse_gemm)(const SparseView& a, Index begin, Index end, MatrixView x, MutableView out);
  /// Rounds `values` in place to multiples of the step returned, and stores the multiples.
  float (*quantize)(float* values, Index count, std::int16_t* multiples);
  /// These do what Backend's do. `convert` needs an output with contiguous rows or no terms, and
  /// `add_moments` and `add_rounding_errors` add to their sums. `center_cross_product` does the
  /// rows from `begin` to `end`.
  void (*convert)(const Centered& in, MutableView out);
  void (*add_moments)(MatrixView in, const double* shift, double* sums, double* squares);
  void (*add_rounding_errors)(MatrixView in, const double* shift, double scale, double* sums,
                              double* squares);
  void (*add_weighted_moments)(MatrixView in, const double* shift, const double* roots,
                               double* sums, double* squares);
  bool (*holds_bytes)(MatrixView in);
  void (*replace_gaps)(MatrixView gaps, MutableView estimates, MutableView data);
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

/// Sets the thin and sparse products and `quantize`, for one of Highway's targets.
void set_thin_kernels(std::int64_t target, Kernels& kernels);

/// The best kernels that this processor runs, up to `ceiling`: the name of an instruction set, as
/// GPUPCA_MAX_ISA takes it, or empty for none. Throws InputError for another name.
const Kernels& select_kernels(std::string_view ceiling);

}  // namespace gpupca::detail::cpu
