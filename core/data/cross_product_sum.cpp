#include "core/data/cross_product_sum.hpp"

namespace gpupca::detail {
namespace {

constexpr Index kBytePanelRows = 4096;

Index run_length(ElementType type, Index depth) {
  if (type == ElementType::int32) return kMaxByteDepth;
  return type == ElementType::float32 ? kFloatRunRows : depth + 1;
}

}  // namespace

CrossProductSum::CrossProductSum(Workspace& ws, MatrixView like, ElementType type)
    : ws_(ws),
      depth_(like.rows),
      run_(run_length(type, depth_)),
      has_total_(type != ElementType::float64 && (depth_ > run_ || !ws.ranks().is_alone())),
      square_(ws.zeros(type, like.cols, like.cols)),
      total_(ws.zeros(ElementType::float64, has_total_ ? like.cols : 0, like.cols)) {
  const bool exact = type == ElementType::int32;
  if (!exact && !ws.rates().centers_in_products) {
    step_ = panel_.emplace(ws, like, type, kBlasPanelRows).capacity();
  } else if (exact &&
             (like.type != ElementType::uint8 || !is_contiguous(like) || !ws.can_read(like))) {
    step_ = panel_.emplace(ws, like, ElementType::uint8, kBytePanelRows).capacity();
  } else {
    // Calls of about a tenth of a second, so that the job can be cancelled between them.
    const double rate = exact ? ws.rates().byte_syrk : ws.rates().gemm;
    const double rows = 0.1 * rate / squared(to_double(like.cols + 32));
    step_ = round_up(static_cast<Index>(std::min(rows, to_double(run_))) + 1, exact ? 1024 : 256);
  }
}

void CrossProductSum::add(const Centered& rows) {
  for (Index first = 0; first < rows.rows();) {
    const Index count = std::min({step_, rows.rows() - first, run_ - added_ % run_});
    const Centered part = rows.row_range(first, count);
    const Centered ready = panel_ ? Centered{panel_->load(part)} : part;
    if (square_.view().type == ElementType::int32) {
      ws_.backend().byte_syrk(ready.raw, square_);
    } else {
      ws_.backend().syrk(ready, square_);
    }
    first += count;
    added_ += count;
    if (has_total_ && added_ % run_ == 0) end_run();
    ws_.timer().report(to_double(added_) / to_double(depth_));
  }
}

void CrossProductSum::end_run() {
  ws_.backend().accumulate(square_, total_);
  ws_.backend().zero(square_);
}

Buffer CrossProductSum::finish() && {
  panel_.reset();
  if (has_total_) {
    if (added_ % run_ != 0) ws_.backend().accumulate(square_, total_);
    square_ = std::move(total_);
  }
  sum_over_ranks(ws_, square_, true);
  return std::move(square_);
}

}  // namespace gpupca::detail
