#pragma once

#include "core/data/data_matrix.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// Before a long run of the dense eigensolver, estimates the largest eigenvalue from three products
/// with the data. Returns true if that has set Workload::is_mild, so that a new plan may do better.
bool probe_spectrum(DataMatrix& data, const EigenProblem& problem, Plan& plan);

/// Before a long floating-point cross-product, the eigenvalues of a sample of its rows show whether
/// float32 and rounded data will be accurate enough. Returns whether it has taken a sample, and
/// noted the answers in the plan's workload and constraints. They only steer: each result is still
/// judged by itself.
bool probe_precision(DataMatrix& data, const EigenProblem& problem, Plan& plan);

}  // namespace gpupca::detail
