#pragma once

#include "core/data/data_matrix.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// Before a long floating-point cross-product, the eigenvalues of a sample of its rows show whether
/// float32 and rounded data will be accurate enough. Returns whether it has taken a sample, and
/// noted the answers in the plan's workload and constraints. They only steer: each result is still
/// judged by itself.
bool probe_precision(DataMatrix& data, const EigenProblem& problem, Plan& plan);

}  // namespace gpupca::detail
