#include "core/data/tsqr.hpp"

#include "core/runtime/panels.hpp"

namespace gpupca {

Index svd_panel_rows(const Rates& rates, Index memory_limit, Index order, Index rows) {
  // Each panel is factored together with the triangle, so it should be several times as tall.
  const Index row_bytes = order * size_of(ElementType::float64);
  const Index wanted = std::min(4 * order, memory_limit / 8 / row_bytes);
  return std::min(rows, std::max({order, wanted, panel_rows(rates, memory_limit, row_bytes, 1)}));
}

StackedQr::StackedQr(Job& job, Index rows, Index order)
    : job_(job), rows_(rows), factor_(job.allocate(ElementType::float64, order, order)) {
  const Index panel = svd_panel_rows(job.rates(), job.memory_limit(), order, rows);
  stack_ =
      job.allocate(ElementType::float64, order, std::max(order + 1, std::min(order + panel, rows)));
}

void StackedQr::add(const Centered& rows) {
  const MutableView stack = stack_;
  for (Index first = 0; first < rows.rows();) {
    if (filled_ == stack.cols) {
      reduce();
      filled_ = stack.rows;
      job_.backend().convert({factor_}, stack.col_range(0, filled_));
    }
    const Index count = std::min(stack.cols - filled_, rows.rows() - first);
    job_.convert(rows.row_range(first, count).transposed(), stack.col_range(filled_, count));
    job_.report_progress(real(added_) / real(rows_));
    first += count;
    filled_ += count;
    added_ += count;
  }
}

void StackedQr::reduce() {
  const Index order = stack_.view().rows;
  if (filled_ < order) job_.backend().zero(stack_.view().col_range(filled_, order - filled_));
  job_.backend().qr(stack_.corner(order, std::max(order, filled_)), factor_, false);
}

Buffer StackedQr::finish() && {
  reduce();
  stack_ = {};
  return std::move(factor_);
}

Buffer triangular_factor(Job& job, const Side& a) {
  StackedQr own(job, a.like().rows, a.cols());
  a.walk(job, [&](const Centered& chunk) { own.add(chunk); });
  Buffer factor = std::move(own).finish();
  if (job.team().is_alone()) return factor;
  StackedQr all(job, job.team().size() * a.cols(), a.cols());
  for (int rank = 0; rank < job.team().size(); ++rank)
    all.add({job.copy_from_rank(factor, rank).view().transposed()});
  return std::move(all).finish();
}

}  // namespace gpupca
