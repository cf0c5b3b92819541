#pragma once

#include "core/base/detail.hpp"

/// Upper quantiles: the value that is exceeded with probability alpha.
namespace gpupca::detail {

double chi_squared_quantile(double alpha, double freedom);
double f_quantile(double alpha, double numerator_freedom, double denominator_freedom);

}  // namespace gpupca::detail
