#include "core/eigen/accuracy.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {

Contract::Contract(ElementType result, std::optional<double> tolerance) : result_(result) {
  const bool single = result == ElementType::float32;
  default_tolerance_ = single ? 1e-3 : 1e-7;
  tolerance_ = tolerance.value_or(default_tolerance_);
  if (!(tolerance_ > 0 && tolerance_ < 1)) {
    throw InputError(text("the tolerance must lie between 0 and 1, not ", tolerance_));
  }
  // A tighter tolerance is for the vectors: the values' errors fall with its square anyway.
  relative_error_ = (single ? 5e-5 : 5e-10) * std::max(1.0, tolerance_ / default_tolerance_);
  value_floor_ = (single ? 10 : 100) * epsilon_of(result);
  rank_floor_ = (single ? 4 : 50) * epsilon_of(result);
  orthonormality_ = single ? 1e-4 : 1e-10;
}

bool Contract::allows_rounded_vectors() const {
  return result_ == ElementType::float32 && tolerance_ >= default_tolerance_;
}

double Contract::value_tolerance(double value, double top) const {
  return relative_error_ * std::sqrt(value) + value_floor_ * std::sqrt(top);
}

bool Contract::converged(double value, double residual, double gap, double top) const {
  // Half of each tolerance is left for rounding.
  if (relative_residual(value, residual, top) > tolerance_ / 2) return false;
  // A residual r proves only that some eigenvalue lies within r; one just above a cluster hides
  // behind a small r, hence the factor where no gap helps.
  double error = 10 * residual;
  if (gap > 0) error = std::min(error, squared(residual) / gap);
  return tolerates(error, value, top);
}

bool Contract::tolerates(double error, double value, double top) const {
  const double allowed = value_tolerance(value, top);
  return error <= allowed * (std::sqrt(value) + allowed / 16);
}

bool Contract::is_beyond_rank(double value, double top) const {
  return value <= squared(rank_floor_) * top;
}

double Contract::relative_residual(double value, double residual, double top) const {
  if (residual == 0) return 0;
  return residual / (value + 100 * epsilon_of(result_) * top / tolerance_);
}

}  // namespace gpupca::detail
