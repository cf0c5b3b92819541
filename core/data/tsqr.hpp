#pragma once

#include "core/data/data_matrix.hpp"

namespace gpupca::detail {

/// Tall-skinny QR (Demmel et al., 2012). Builds the float64 lower triangle L with L L' = B' B as
/// the rows of B arrive.
class Tsqr {
 public:
  /// There will be about `rows` rows of `order` entries.
  Tsqr(Workspace& ws, Index rows, Index order);

  void add(const Centered& rows);
  Buffer finish() &&;

 private:
  void reduce();

  Workspace& ws_;
  Index rows_;
  Index added_ = 0;
  Buffer factor_;
  Buffer stack_;  // [L, the rows that have come since, transposed]
  Index filled_ = 0;
};

/// The rows that Tsqr factors at a time.
Index tsqr_panel_rows(const CostModel& costs, Index memory_limit, Index order, Index rows);

/// TSQR over all ranks. Returns the lower triangle L with L L' = B' B.
Buffer triangular_factor(DataMatrix& data, Side side);

}  // namespace gpupca::detail
