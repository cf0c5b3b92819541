#pragma once

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// BLAS packs its other operand again for every panel, which this many rows repay.
inline constexpr Index kBlasPanelRows = 384;
/// For products with a few vectors, a panel should rather stay in cache.
inline constexpr Index kThinPanelRows = 24;

/// How many rows of `row_bytes` to convert at a time: the backend's panel, or `wanted` rows if that
/// is more, but within an eighth of the memory limit.
inline Index panel_rows(const CostModel& costs, Index memory_limit, Index row_bytes, Index wanted) {
  const Index most_bytes = std::min(std::max(costs.panel_bytes, Index{32} << 20), memory_limit / 8);
  const Index rows = std::max(costs.panel_bytes / row_bytes, wanted);
  return std::max<Index>(1, std::min(rows, most_bytes / row_bytes));
}

/// A buffer for a few rows of a matrix, converted. It takes the matrix's layout: no transposing.
class Panel {
 public:
  struct Exactly {
    Index rows;
  };

  Panel(Workspace& ws, MatrixView like, ElementType type, Index wanted_rows)
      : Panel(ws, like, type,
              Exactly{std::min(like.rows, panel_rows(ws.costs(), ws.memory_limit(),
                                                     like.cols * size_of(type), wanted_rows))}) {}

  Panel(Workspace& ws, MatrixView like, ElementType type, Exactly capacity)
      : ws_(ws),
        capacity_(capacity.rows),
        by_columns_(lies_by_columns(like)),
        buffer_(by_columns_ ? ws.allocate(type, like.cols, capacity_)
                            : ws.allocate(type, capacity_, like.cols)) {}

  [[nodiscard]] Index capacity() const { return capacity_; }

  [[nodiscard]] MutableView rows(Index count) const {
    return (by_columns_ ? buffer_.view().transposed() : buffer_.view()).row_range(0, count);
  }

  [[nodiscard]] MutableView load(const Centered& source) const {
    const MutableView panel = rows(source.rows());
    convert(ws_, source, panel);
    return panel;
  }

  /// Calls visit(panel, first row) for all of `a`, top to bottom.
  template <class Visit>
  void walk(const Centered& a, const Visit& visit) const {
    for (Index first = 0; first < a.rows(); first += capacity_) {
      visit(load(a.row_range(first, std::min(capacity_, a.rows() - first))), first);
    }
  }

 private:
  Workspace& ws_;
  Index capacity_;
  bool by_columns_;
  Buffer buffer_;
};

}  // namespace gpupca::detail
