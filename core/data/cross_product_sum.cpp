#include "core/data/cross_product_sum.hpp"

namespace gpupca {
namespace {

constexpr Index kBytePanelRows = 4096;

Index run_length(ElementType type, Index depth) {
  if (type == ElementType::int32) return kMaxByteDepth;
  return type == ElementType::float32 ? kFloatRunRows : depth + 1;
}

}  // namespace

SquareSum::SquareSum(Job& job, MatrixView like, ElementType type)
    : job_(job),
      depth_(like.rows),
      run_(run_length(type, depth_)),
      has_total_(type != ElementType::float64 && (depth_ > run_ || !job.team().is_alone())),
      square_(job.zeros(type, like.cols, like.cols)),
      total_(job.zeros(ElementType::float64, has_total_ ? like.cols : 0, like.cols)) {
  const bool exact = type == ElementType::int32;
  if (!exact && !job.rates().centers_in_products) {
    step_ = panel_.emplace(job, like, type, kBlasPanelRows).capacity();
  } else if (exact &&
             (like.type != ElementType::uint8 || !is_contiguous(like) || !job.can_read(like))) {
    step_ = panel_.emplace(job, like, ElementType::uint8, kBytePanelRows).capacity();
  } else {
    // Calls of about a tenth of a second, so that the job can be cancelled between them.
    const double rate = exact ? job.rates().byte_syrk : job.rates().gemm;
    const double rows = 0.1 * rate / squared(real(like.cols + 32));
    step_ = round_up(static_cast<Index>(std::min(rows, real(run_))) + 1, exact ? 1024 : 256);
  }
}

void SquareSum::add(const Centered& rows) {
  for (Index first = 0; first < rows.rows();) {
    const Index count = std::min({step_, rows.rows() - first, run_ - added_ % run_});
    const Centered part = rows.row_range(first, count);
    const Centered ready = panel_ ? Centered{panel_->load(part)} : part;
    if (square_.view().type == ElementType::int32) {
      job_.backend().byte_syrk(ready.raw, square_);
    } else {
      job_.backend().syrk(ready, square_);
    }
    first += count;
    added_ += count;
    if (has_total_ && added_ % run_ == 0) end_run();
    job_.report_progress(real(added_) / real(depth_));
  }
}

void SquareSum::end_run() {
  job_.backend().accumulate(square_, total_);
  job_.backend().zero(square_);
}

Buffer SquareSum::finish() && {
  panel_.reset();
  if (has_total_) {
    if (added_ % run_ != 0) job_.backend().accumulate(square_, total_);
    square_ = std::move(total_);
  }
  job_.sum_over_ranks(square_, true);
  return std::move(square_);
}

}  // namespace gpupca
