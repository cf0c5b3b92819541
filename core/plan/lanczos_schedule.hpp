#pragma once

#include "core/eigen/eigensolvers.hpp"
#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// Runs Lanczos, and spaces its tests of convergence by what they cost. It gives up if it stalls,
/// if the plan's fallback would be done sooner, or if the plan's workload was far off; then it
/// returns nothing, and says why in `findings`.
std::optional<Eigenpairs> solve_by_lanczos(EigenProblem& problem, const Operator& c,
                                           const Plan& plan, Findings& findings);

}  // namespace gpupca::detail
