#include "core/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/input_checks.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

constexpr double kSmallestSquares = 1e-280;  // below it, squares may have underflowed
constexpr double kLargestSquares = 1e300;

/// Throws if a column whose squares vanish is not constant after all.
void require_no_underflow(MatrixView host, const std::vector<double>& shift,
                          const std::vector<double>& squares) {
  for (Index j = 0; j < host.cols; ++j) {
    if (squares[j] >= kSmallestSquares) continue;
    for (Index i = 0; i < host.rows; ++i) {
      if (host(i, j) == shift[j]) continue;
      throw InputError(text("the values in column ", j,
                            " vary too little: their variance is beyond float64; rescale them"));
    }
  }
}

}  // namespace

Dataset::Dataset(Job& job, MatrixView host, Preparation preparation)
    : job_(job), preparation_(preparation) {
  if (!job.on_host()) job.begin_stage("transfer");
  raw_ = job.resident(host);
  job.begin_stage("centring");
  const std::vector<double> squares = measure(host);
  const double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  if (!(total < kLargestSquares)) {
    require_finite(host);
    throw InputError("the values are too large: their variance is beyond float64; rescale them");
  }
  if (host.type == ElementType::float64 &&
      (total < kSmallestSquares || preparation == Preparation::standardize)) {
    require_no_underflow(host, shift_, squares);
  }
  summarise(squares);
  holds_bytes_ = host.type == ElementType::uint8 || job.backend().holds_bytes(raw_.view);
}

/// Finds the mean, and returns each feature's sum of squares about it.
std::vector<double> Dataset::measure(MatrixView host) {
  const Index p = features();
  const double n = real(samples());
  const bool centring = preparation_ != Preparation::none;
  shift_.assign(p, 0);
  rest_.assign(p, 0);
  sums_.assign(p, 0);
  std::vector<double> squares(p);
  for (Index j = 0; centring && j < p; ++j) shift_[j] = host(0, j);

  // sum (d - mean)^2 = sum d^2 - n mean^2 cancels if the first row is an outlier: then measure
  // again from the mean.
  const Buffer sums = job_.allocate(ElementType::float64, 2, p);
  const double allowed_loss = result_type_of(host.type) == ElementType::float64 ? 1e3 : 1e7;
  for (int pass = 0; pass < 2; ++pass) {
    const Buffer shift = job_.send(row_major(shift_.data(), 1, p), ElementType::float64);
    job_.backend().moments(raw_.view, shift, sums);
    const Table found = job_.fetch(sums);
    bool cancels = false;
    for (Index j = 0; j < p; ++j) {
      if (pass == 0) sums_[j] = found(0, j) + n * shift_[j];
      if (centring) rest_[j] = found(0, j) / n;
      squares[j] = found(1, j) - found(0, j) * rest_[j];
      cancels = cancels || found(1, j) > allowed_loss * squares[j];
      if (squares[j] < 0) squares[j] = 0;
    }
    if (!cancels || pass == 1) break;
    for (Index j = 0; j < p; ++j) shift_[j] += rest_[j];
  }
  return squares;
}

void Dataset::summarise(const std::vector<double>& squares) {
  const double n = real(samples());
  deviation_.assign(features(), 1);
  double mean_squares = 0;
  for (Index j = 0; j < features(); ++j) {
    if (preparation_ == Preparation::standardize && squares[j] > 0) {
      deviation_[j] = std::sqrt(squares[j] / n);
    }
    const double scaled = squares[j] / squared(deviation_[j]);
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
