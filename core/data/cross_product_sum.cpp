#include "core/data/cross_product_sum.hpp"

#include <numeric>

namespace gpupca::detail {

CrossProductSum::CrossProductSum(Workspace& ws, MatrixView like, const ProductKind& kind)
    : ws_(ws),
      kind_(kind),
      depth_(like.rows),
      run_(run_length(kind)),
      has_total_(kind.accumulator != ElementType::float64 &&
                 (depth_ > run_ || !ws.ranks().is_alone())),
      sum_(ws.zeros(kind.accumulator, like.cols, like.cols)),
      total_(ws.zeros(ElementType::float64, has_total_ ? like.cols : 0, like.cols)) {
  const bool exact = kind.takes_bytes();
  if (exact ? like.type != kind.input || !is_contiguous(like) || !ws.can_read(like)
            : !kind.takes_16_bits() && !ws.capabilities().centers_in_products) {
    step_ = panel_.emplace(ws, like, kind.input, exact ? 4096 : kBlasPanelRows).capacity();
    return;
  }
  // Calls of about a tenth of a second, so that the fit can be cancelled between them.
  const double rows = 0.1 * (exact || kind.takes_16_bits() ? kind.rate : ws.costs().gemm) /
                      squared(to_double(like.cols + 32));
  step_ = round_up(static_cast<Index>(std::min(rows, to_double(depth_))) + 1,
                   exact || kind.takes_16_bits() ? 4096 : 1024);
}

void CrossProductSum::add(const Centered& rows) {
  Backend& backend = ws_.backend();
  for (Index first = 0; first < rows.rows();) {
    const Index count = std::min({step_, rows.rows() - first, run_ - added_ % run_});
    const Centered part = rows.row_range(first, count);
    const Centered ready = panel_ ? Centered{panel_->load(part)} : part;
    if (kind_.takes_16_bits()) {
      backend.rounded_syrk(ready, kind_.rounds_data() ? std::optional(added_) : std::nullopt, sum_);
    } else {
      kind_.takes_bytes() ? backend.byte_syrk(ready.raw, sum_) : backend.syrk(ready, sum_);
    }
    first += count;
    added_ += count;
    if (has_total_ && added_ % run_ == 0) {
      backend.accumulate(sum_, total_);
      backend.zero(sum_);
    }
    ws_.timer().report(to_double(added_) / to_double(depth_));
  }
}

Buffer CrossProductSum::finish() && {
  panel_.reset();
  if (has_total_) {
    if (added_ % run_ != 0) ws_.backend().accumulate(sum_, total_);
    sum_ = std::move(total_);
  }
  sum_over_ranks(ws_, sum_, true);
  return std::move(sum_);
}

Table double_centering_terms(Workspace& ws, MatrixView gram, double scale,
                             const std::vector<double>& roots) {
  std::vector<double> weights(gram.rows, 1);
  std::ranges::transform(roots, weights.begin(), [](double root) { return root * root; });
  const double n = std::accumulate(weights.begin(), weights.end(), 0.0);
  const Buffer products = ws.allocate(gram.type, 1, gram.rows);
  ws.backend().symm(upload(ws, row_major(weights.data(), 1, gram.rows), gram.type), gram, products);
  const std::vector<double> sums = download(ws, products).row(0);
  const double mean = std::inner_product(sums.begin(), sums.end(), weights.begin(), 0.0) / n;
  Table terms(kW + 1, gram.rows);
  for (Index i = 0; i < terms.cols(); ++i) {
    terms(kU, i) = 1;
    terms(kV, i) = (sums[i] - mean / 2) / n;
    terms(kW, i) = scale;
  }
  return terms;
}

Buffer center_sum(Workspace& ws, Buffer sum, const Table& terms, ElementType type) {
  const MatrixView in = sum;
  Buffer out = size_of(in.type) == size_of(type) ? std::move(sum).reinterpreted_as(type)
                                                 : ws.allocate(type, in.rows, in.cols);
  ws.backend().center_cross_product(in, upload(ws, terms.view(), ElementType::float64), out);
  return out;
}

}  // namespace gpupca::detail
