#include "core/analysis/distributions.hpp"

#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

namespace gpupca::detail {
namespace {

/// Where a descending tail probability is alpha, by bisection of the logarithm.
template <class Tail>
double quantile_of(const Tail& tail, double alpha) {
  double low = 1e-150;
  double high = 1e150;
  for (int step = 0; step < 64; ++step) {
    const double middle = std::sqrt(low * high);
    (tail(middle) > alpha ? low : high) = middle;
  }
  return high;
}

}  // namespace

double chi_squared_quantile(double alpha, double freedom) {
  return quantile_of([&](double x) { return Eigen::numext::igammac(freedom / 2, x / 2); }, alpha);
}

double f_quantile(double alpha, double numerator_freedom, double denominator_freedom) {
  const auto tail = [a = numerator_freedom, b = denominator_freedom](double x) {
    return Eigen::numext::betainc(b / 2, a / 2, b / (b + a * x));
  };
  return quantile_of(tail, alpha);
}

}  // namespace gpupca::detail
