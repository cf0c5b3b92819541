#pragma once

#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// Every method that the constraints allow, with its estimates, the fastest first.
std::vector<Method> list_methods(const Workload& work, const Constraints& allowed,
                                 const Machine& machine);

/// The most vectors that a Lanczos basis for `count` pairs holds before it restarts.
Index basis_capacity(Index count, Index block, bool tight, Index order);

}  // namespace gpupca::detail
