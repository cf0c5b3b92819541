#pragma once

#include "core/data/data_matrix.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// Before a long floating-point cross-product, the eigenvalues of a sample of its rows show whether
/// float32 will be accurate enough. If they settle that, this notes it in the plan's workload or
/// constraints and returns true. It only steers the plan: every result is still judged by itself.
bool probe_precision(DataMatrix& data, const EigenProblem& problem, Plan& plan);

}  // namespace gpupca::detail
