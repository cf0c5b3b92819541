#pragma once

#include "core/runtime/panels.hpp"

namespace gpupca::detail {

/// The most rows that are summed in the kind's accumulator before the sum is added to one in
/// float64. That keeps integers from overflowing, and float32's rounding errors from growing with
/// the rows.
inline Index run_length(const ProductKind& kind) {
  return kind.takes_bytes()                         ? kMaxByteDepth
         : kind.accumulator == ElementType::float32 ? 16384
                                                    : INT64_MAX;
}

/// The lower triangle of B' B, summed as the rows of B arrive. The kind for bytes takes raw data
/// and sums (B - 128)' (B - 128), and those for 16 bits round B to integers.
class CrossProductSum {
 public:
  /// `like` has B's type and layout, and at least as many rows as will come.
  CrossProductSum(Workspace& ws, MatrixView like, const ProductKind& kind);

  void add(const Centered& rows);
  /// The sum over all ranks. Its type is the accumulator's, or float64 after several runs or ranks.
  Buffer finish() &&;

 private:
  Workspace& ws_;
  ProductKind kind_;
  Index depth_;
  Index run_;
  bool has_total_;
  Index step_;
  Index added_ = 0;
  Buffer sum_;    // of the current run
  Buffer total_;  // of the earlier ones
  std::optional<Panel> panel_;
};

/// The rows of the terms of Backend::center_cross_product.
enum CenteringTerm : Index { kU, kV, kF, kG, kW };

/// Those that center a Gram matrix G, and multiply it by scale^2: G_ij - r_i - r_j + mean(r), where
/// r has G's row means. These are weighted if the weights' `roots` are given.
Table double_centering_terms(Workspace& ws, MatrixView gram, double scale,
                             const std::vector<double>& roots = {});

/// Applies those terms, in place if `type` has the size of the sum's.
Buffer center_sum(Workspace& ws, Buffer sum, const Table& terms, ElementType type);

}  // namespace gpupca::detail
