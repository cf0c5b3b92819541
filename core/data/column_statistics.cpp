#include "core/data/column_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.hpp"

namespace gpupca::detail {

constexpr double kSmallestSquares = 1e-280;  // below it, squares may have underflowed

void ColumnStatistics::set_weights(const WeightSums& sums, double scaled_total) {
  weight = scaled_total;
  degrees_of_freedom =
      sums.total == scaled_total ? sums.divisor() : sums.divisor() / sums.total * scaled_total;
  reported_samples = sums.samples();
}

// sum (d - mean)^2 = sum d^2 - n mean^2.
bool ColumnStatistics::take_moments(const Table& moments, ElementType type) {
  const double allowed_loss = result_type_of(type) == ElementType::float64 ? 1e3 : 1e7;
  squares = rest = std::vector<double>(moments.cols());
  bool is_sound = true;
  for (Index j = 0; j < moments.cols(); ++j) {
    if (preparation != Preparation::none) rest[j] = moments(0, j) / weight;
    squares[j] = moments(1, j) - moments(0, j) * rest[j];
    if (moments(1, j) > allowed_loss * squares[j]) is_sound = false;
    if (squares[j] < 0) squares[j] = 0;
  }
  return is_sound;
}

bool ColumnStatistics::underflow_matters() const {
  return preparation == Preparation::standardize ||
         std::accumulate(squares.begin(), squares.end(), 0.0) < kSmallestSquares;
}

// Beside an origin of more than this size, any difference would have a square in range.
bool ColumnStatistics::may_have_underflowed(Index column, double origin) const {
  return squares[column] < kSmallestSquares && std::abs(origin) <= 1e-120;
}

void refuse_underflow(Index column) {
  throw InputError(text("the values in column ", column,
                        " vary too little: their variance is beyond float64; rescale them"));
}

void ColumnStatistics::set_scaling(bool from_float64) {
  if (!(std::accumulate(squares.begin(), squares.end(), 0.0) < 1e300))
    throw InputError("the values are too large: their variance is beyond float64; rescale them");
  const double n = weight;
  // scikit-learn's StandardScaler takes a deviation of up to n eps |mean| for rounding. Here n is
  // capped, since the two-term mean is as accurate for many samples as for few.
  const double rounding =
      from_float64 ? std::min(to_double(samples), 1024.0) * epsilon_of(ElementType::float64) : 0;
  deviation.assign(squares.size(), 1);
  factors.assign(squares.size(), 1);
  double mean_squares = 0;
  for (std::size_t j = 0; j < squares.size(); ++j) {
    const double mean = shift[j] + rest[j];
    if (preparation == Preparation::standardize && squares[j] > 0) {
      if (std::sqrt(squares[j] / n) <= rounding * std::abs(mean)) {
        factors[j] = 0;
        continue;
      }
      deviation[j] = std::sqrt(squares[j] / n);
    }
    const double scaled = squares[j] / squared(deviation[j]);
    total += scaled;
    largest_feature = std::max(largest_feature, scaled);
    mean_squares += n * squared(mean / deviation[j]);
  }
  mean_is_small = mean_squares <= 64 * total;
  unit = unit_for(total);
  total *= squared(unit);
  largest_feature *= squared(unit);
  for (std::size_t j = 0; j < squares.size(); ++j) {
    if (factors[j] == 0) continue;
    factors[j] = unit / deviation[j];
    suits_float32 = suits_float32 && std::abs(std::ilogb(factors[j])) < 50;
  }
}

double unit_for(double squares) {
  return squares > 0 ? std::ldexp(1.0, -std::ilogb(squares) / 2) : 1;
}

}  // namespace gpupca::detail
