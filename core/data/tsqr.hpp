#pragma once

#include "core/data/samples.hpp"

namespace gpupca::detail {

/// The lower triangle L with L L' = A' A, in float64, built up as the rows of A arrive.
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
  Buffer stack_;  // [L, the rows that have come since, turned]
  Index filled_ = 0;
};

/// The rows that StackedQr factors at a time.
Index svd_panel_rows(const Rates& rates, Index memory_limit, Index order, Index rows);

/// That of all ranks' rows.
Buffer triangular_factor(Workspace& ws, const Side& a);

}  // namespace gpupca::detail
