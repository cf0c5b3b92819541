#pragma once

#include "core/plan/plan.hpp"
#include "core/runtime/workspace.hpp"

/// first_plan and next_plan are pure functions. Both throw MemoryError if no method fits.
namespace gpupca::detail {

/// The method with the lowest estimated time within the memory limit.
Plan first_plan(const Workload& workload, const Constraints& constraints, const Machine& machine);

/// The plan after one whose attempt gave no result. Each call rules something out, or corrects the
/// workload once.
Plan next_plan(const Plan& last, const Findings& findings, const Machine& machine);

/// Gives every rank the result of plan(machine) on the root. The machine has the least memory of
/// any rank, and the products that all of them offer.
Plan plan_together(const Workspace& ws, Index memory_limit,
                   const std::function<Plan(const Machine&)>& plan);

}  // namespace gpupca::detail
