#pragma once

#include <optional>

#include "core/backend/centered.hpp"
#include "core/base/arithmetic.hpp"
#include "cuda/pool.hpp"

namespace gpupca::detail::cuda {

/// A depth x cols matrix of integers, as int8 tensor cores take it. Each integer is the sum of
/// slice_s 256^s over a few signed bytes. Row `count * j + s` holds slice s of column j, so that
/// the summed index is contiguous, and both sizes are padded with zeros to multiples of 16.
class Slices {
 public:
  static constexpr Index kUnit = 16;

  /// One slice: the bytes less 128.
  Slices(Pool& pool, cudaStream_t stream, MatrixView bytes);
  /// `a`, rounded to the nearest integers, or with a `seed` at random and without bias. float32 or
  /// uint16 entries, with float32 terms, give two slices; float64 gives four. `overflow` (one
  /// int32) is set to 1 if those do not hold an entry, and is left alone otherwise.
  Slices(Pool& pool, cudaStream_t stream, const Centered& a, std::optional<std::uint64_t> seed,
         MutableView overflow);

  [[nodiscard]] int count() const { return count_; }
  /// The rows for some columns, with padding after the last. `first` is a multiple of 16.
  [[nodiscard]] MatrixView columns(Index first, Index cols) const {
    return memory_.view().row_range(count_ * first, count_ * round_up(cols, kUnit));
  }

  /// How many rows to slice at a time, if each takes `row_bytes`.
  static Index panel_depth(const Pool& pool, Index row_bytes);

 private:
  Slices(Pool& pool, int count, MatrixView shape)
      : count_(count),
        memory_(pool, ElementType::uint8, count * round_up(shape.cols, kUnit),
                round_up(shape.rows, kUnit)) {}

  int count_;
  Scratch memory_;
};

}  // namespace gpupca::detail::cuda
