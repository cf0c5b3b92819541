#include "core/data/tsqr.hpp"

#include "core/runtime/panels.hpp"

namespace gpupca::detail {

Index tsqr_panel_rows(const CostModel& costs, Index memory_limit, Index order, Index rows) {
  // Each panel is factored together with the triangle, so it should be several times as tall.
  const Index row_bytes = order * size_of(ElementType::float64);
  const Index wanted = std::min(4 * order, memory_limit / 8 / row_bytes);
  return std::min(rows, std::max({order, wanted, panel_rows(costs, memory_limit, row_bytes, 1)}));
}

Tsqr::Tsqr(Workspace& ws, Index rows, Index order)
    : ws_(ws), rows_(rows), factor_(ws.allocate(ElementType::float64, order, order)) {
  const Index panel = tsqr_panel_rows(ws.costs(), ws.memory_limit(), order, rows);
  stack_ =
      ws.allocate(ElementType::float64, order, std::max(order + 1, std::min(order + panel, rows)));
}

void Tsqr::add(const Centered& rows) {
  const MutableView stack = stack_;
  for (Index first = 0; first < rows.rows();) {
    if (filled_ == stack.cols) {
      reduce();
      filled_ = stack.rows;
      ws_.backend().convert({factor_}, stack.col_range(0, filled_));
    }
    const Index count = std::min(stack.cols - filled_, rows.rows() - first);
    convert(ws_, rows.row_range(first, count).transposed(), stack.col_range(filled_, count));
    ws_.timer().report(to_double(added_) / to_double(rows_));
    first += count;
    filled_ += count;
    added_ += count;
  }
}

void Tsqr::reduce() {
  const Index order = stack_.view().rows;
  if (filled_ < order) ws_.backend().zero(stack_.view().col_range(filled_, order - filled_));
  ws_.backend().qr(stack_.corner(order, std::max(order, filled_)), factor_, false);
}

Buffer Tsqr::finish() && {
  reduce();
  stack_ = {};
  return std::move(factor_);
}

Buffer triangular_factor(DataMatrix& data, Side side) {
  Workspace& ws = data.workspace();
  const MatrixView shape = data.block_shape(side);
  Tsqr own(ws, shape.rows, shape.cols);
  data.for_each_block(side, ElementType::float64, [&](const Centered& block) { own.add(block); });
  Buffer factor = std::move(own).finish();
  if (ws.ranks().is_alone()) return factor;
  Tsqr all(ws, ws.ranks().size() * shape.cols, shape.cols);
  for (int rank = 0; rank < ws.ranks().size(); ++rank)
    all.add({broadcast_matrix(ws, factor, rank).view().transposed()});
  return std::move(all).finish();
}

}  // namespace gpupca::detail
