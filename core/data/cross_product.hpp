#pragma once

#include "core/data/dense_data.hpp"
#include "core/plan/planner.hpp"

/// The square matrix of the covariance and gram solvers, as a lower triangle.
namespace gpupca::detail {

/// A' A, or A A' on the Gram side, in the route's precision.
Buffer form_square(Workspace& ws, Dataset& data, const Plan& plan);

/// The same from a SquareSum of the raw bytes.
Buffer center_exact_square(Workspace& ws, const Dataset& data, const Plan& plan, Buffer sum);

/// A square matrix that is ready for a route.
struct Square {
  Buffer matrix;
  /// Its sums were larger than its entries, which adds eps times this to the eigenvalues' errors.
  double excess = 0;
};

/// A' A from a SquareSum of the raw data less `guess`, a rough mean. Empty if the data's scale
/// endangered the sum.
Square center_shifted_square(Workspace& ws, const Dataset& data, const Plan& plan, Buffer sum,
                             const std::vector<double>& guess);

}  // namespace gpupca::detail
