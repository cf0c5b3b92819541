#include "core/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/input_checks.hpp"
#include "core/panels.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

constexpr double kSmallestSquares = 1e-280;  // below it, squares may have underflowed
constexpr double kLargestSquares = 1e300;

}  // namespace

Dataset::Dataset(Job& job, MatrixView data, Preparation preparation, const Arrival& arrival)
    : job_(job), preparation_(preparation) {
  const bool sent = !job.can_read(data);
  job.begin_stage(!sent ? "centring" : arrival.visit ? "transfer and product" : "transfer");
  raw_ = sent && !arrival.streams ? job.room_for(data) : Resident{{}, data, {}};
  const bool centring = preparation != Preparation::none;
  shift_ = centring ? job.fetch(data.row_range(0, 1)).row(0) : std::vector<double>(data.cols);
  const Table first_pass = scan(data, arrival);
  sums_ = first_pass.row(0);
  for (Index j = 0; j < data.cols; ++j) sums_[j] += real(data.rows) * shift_[j];
  if (!take_moments(first_pass)) {
    for (Index j = 0; j < data.cols; ++j) shift_[j] += rest_[j];
    take_moments(scan(raw_.view, {arrival.streams, arrival.by_features}));
  }

  const double total = std::accumulate(squares_.begin(), squares_.end(), 0.0);
  if (!(total < kLargestSquares)) {
    require_finite(job, data);
    throw InputError("the values are too large: their variance is beyond float64; rescale them");
  }
  if (total < kSmallestSquares || preparation == Preparation::standardize)
    require_no_underflow(data);
  summarise();
}

/// One pass, which gives Backend::moments about the shift.
Table Dataset::scan(MatrixView data, const Arrival& arrival) {
  const Index p = data.cols;
  const Buffer shift = job_.send(row_major(shift_.data(), 1, p), ElementType::float64);
  const Buffer total = job_.zeros(ElementType::float64, 2, p);
  const Buffer sums = job_.allocate(ElementType::float64, 2, p);
  const Index lines = arrival.by_features ? p : data.rows;
  const Index line_bytes = (arrival.by_features ? data.rows : p) * size_of(data.type);
  const Index step =
      job_.can_read(data) ? lines : panel_rows(job_.rates(), job_.memory_limit(), line_bytes, 1);
  for (Index first = 0; first < lines; first += step) {
    const Index count = std::min(step, lines - first);
    const auto chunk_of = [&](auto view) {
      return arrival.by_features ? view.col_range(first, count) : view.row_range(first, count);
    };
    const auto features_of = [&](auto view) { return arrival.by_features ? chunk_of(view) : view; };
    const bool kept = !job_.can_read(data) && !arrival.streams;
    if (kept) job_.write(chunk_of(data), chunk_of(raw_.writable));
    const Resident chunk = job_.resident(chunk_of(kept ? raw_.view : data));
    job_.backend().moments(chunk.view, features_of(shift.view()), features_of(sums.view()));
    job_.backend().accumulate(features_of(sums.view()), features_of(total.view()));
    holds_bytes_ =
        holds_bytes_ && (data.type == ElementType::uint8 || job_.backend().holds_bytes(chunk.view));
    if (arrival.visit) {
      arrival.visit(chunk.view);
    } else {
      job_.report_progress(real(first + count) / real(lines));
    }
  }
  return job_.fetch(total);
}

/// sum (d - mean)^2 = sum d^2 - n mean^2. Returns false if that cancelled too far, as it does when
/// the shift is an outlier.
bool Dataset::take_moments(const Table& sums) {
  const double allowed_loss = result_type_of(raw_.view.type) == ElementType::float64 ? 1e3 : 1e7;
  rest_.assign(features(), 0);
  squares_.assign(features(), 0);
  bool sound = true;
  for (Index j = 0; j < features(); ++j) {
    if (preparation_ != Preparation::none) rest_[j] = sums(0, j) / real(samples());
    squares_[j] = sums(1, j) - sums(0, j) * rest_[j];
    if (sums(1, j) > allowed_loss * squares_[j]) sound = false;
    if (squares_[j] < 0) squares_[j] = 0;
  }
  return sound;
}

/// Throws if a column whose squares vanish is not constant after all.
void Dataset::require_no_underflow(MatrixView data) const {
  if (data.type != ElementType::float64) return;
  for (Index j = 0; j < data.cols; ++j) {
    // Beside a shift of this size, any difference would have a square in range.
    if (squares_[j] >= kSmallestSquares || std::abs(shift_[j]) > 1e-120) continue;
    for (const double entry : job_.fetch(data.col_range(j, 1).transposed()).row(0)) {
      if (entry == shift_[j]) continue;
      throw InputError(text("the values in column ", j,
                            " vary too little: their variance is beyond float64; rescale them"));
    }
  }
}

void Dataset::summarise() {
  const double n = real(samples());
  deviation_.assign(features(), 1);
  double mean_squares = 0;
  for (Index j = 0; j < features(); ++j) {
    if (preparation_ == Preparation::standardize && squares_[j] > 0) {
      deviation_[j] = std::sqrt(squares_[j] / n);
    }
    const double scaled = squares_[j] / squared(deviation_[j]);
    total_ += scaled;
    largest_feature_ = std::max(largest_feature_, scaled);
    mean_squares += n * squared((shift_[j] + rest_[j]) / deviation_[j]);
  }
  mean_is_small_ = mean_squares <= 64 * total_;
  if (total_ == 0) return;
  unit_ = std::ldexp(1.0, -std::ilogb(total_) / 2);
  total_ *= squared(unit_);
  largest_feature_ *= squared(unit_);
  for (const double deviation : deviation_) {
    suits_float32_ = suits_float32_ && std::abs(std::ilogb(unit_ / deviation)) < 50;
  }
}

Centred Dataset::centred(ElementType type) {
  Buffer& terms = type == ElementType::float32 ? float_terms_ : double_terms_;
  if (terms.view().empty()) {
    std::vector<double> scale(features());
    for (Index j = 0; j < features(); ++j) scale[j] = unit_ / deviation_[j];
    terms = job_.send(centring_terms(shift_, rest_, scale, type).view(), type);
  }
  return {raw_.view, terms};
}

Table centring_terms(const std::vector<double>& high, const std::vector<double>& low,
                     const std::vector<double>& scale, ElementType type) {
  Table terms(Centred::kTerms, std::ssize(high));
  for (Index j = 0; j < terms.cols(); ++j) {
    const double shift = rounded_to(type, high[j] + low[j]);
    terms(Centred::kShift, j) = shift;
    terms(Centred::kRest, j) = (high[j] - shift) + low[j];
    terms(Centred::kScale, j) = scale.empty() ? 1 : scale[j];
  }
  return terms;
}

}  // namespace gpupca
