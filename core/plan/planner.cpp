#include "core/plan/planner.hpp"

#include "core/base/host_memory.hpp"
#include "core/plan/methods.hpp"

namespace gpupca::detail {
namespace {

double least_bytes(const std::vector<Method>& methods) {
  return std::ranges::min(methods, {}, &Method::bytes).bytes;
}

/// Panels grow with the limit, so the need is the first limit that is then enough.
[[noreturn]] void refuse(const Workload& workload, const Constraints& constraints,
                         Machine machine) {
  const Index given = machine.memory_limit;
  double needed = least_bytes(list_methods(workload, constraints, machine));
  for (double limit = 0; needed > limit && needed < 0x1p60;) {
    limit = std::ceil(1.01 * needed);
    machine.memory_limit = static_cast<Index>(limit);
    needed = std::max(limit, least_bytes(list_methods(workload, constraints, machine)));
  }
  refuse_memory(needed, given);
}

/// float32 gives way to float64, an iteration in float64 to the dense eigensolver, whose small
/// values can be refined, and that to an SVD.
void require_more_precision(const Plan& last, Constraints& constraints) {
  if (last.method.product.precision == ElementType::float64) {
    if (last.workload.data.ranks == 1 && !last.method.uses_dense_eigensolver()) {
      constraints = {.implicit_lanczos = false, .formed_lanczos = false};
    } else {
      constraints.solver = Solver::svd;
    }
  }
  constraints.least_precision = ElementType::float64;
}

}  // namespace

Plan first_plan(const Workload& workload, const Constraints& constraints, const Machine& machine) {
  std::vector<Method> methods = list_methods(workload, constraints, machine);
  std::erase_if(methods, [&](const Method& method) {
    return method.bytes > to_double(machine.memory_limit);
  });
  if (methods.empty()) refuse(workload, constraints, machine);
  // A source is read only once where the scatter matrix fits.
  const auto is_covariance = [](const Method& method) {
    return method.solver == Solver::covariance;
  };
  if (workload.data.has_source() && workload.data.rows >= workload.data.cols &&
      std::ranges::any_of(methods, is_covariance))
    std::erase_if(methods, std::not_fn(is_covariance));

  Method best = methods.front();
  const auto fallback = std::ranges::find_if(methods, [&](const Method& method) {
    return !method.iterates() ||
           (best.solver == Solver::lanczos && method.solver != Solver::lanczos);
  });
  if (fallback != methods.end()) {  // it can use the cross-product matrix that `best` has formed
    best.lanczos.fallback_seconds =
        fallback->seconds - std::min(best.forming_seconds, fallback->forming_seconds);
    best.lanczos.fallback_iterating = fallback->iterating_seconds;
  }
  best.lanczos.is_for_a_steep_spectrum =
      !workload.is_flat && best.product.precision != constraints.least_precision;
  return {best, workload, constraints};
}

Plan next_plan(const Plan& last, const Findings& findings, const Machine& machine) {
  auto [method, workload, constraints] = last;
  const Outcome outcome = findings.outcome;
  const bool lanczos_gave_up = findings.count > 0;
  workload.kept = lanczos_gave_up && method.forms_cross_product() ? std::optional(method.product)
                                                                  : std::nullopt;
  if (outcome == Outcome::precision_too_low) {
    require_more_precision(last, constraints);
  } else if (outcome == Outcome::rounding_too_coarse) {
    if (method.product.kind.is_exact()) {
      workload.data.grid_deviation = 0;
    } else {
      constraints.allows_rounding = false;
      workload.rounding = {};
    }
  } else if (lanczos_gave_up) {
    workload.count = findings.count;
    workload.count_is_known = true;
    workload.slowdown = findings.slowdown;
    workload.is_flat = workload.is_flat || outcome == Outcome::flat_spectrum;
    const bool was_misinformed =
        outcome == Outcome::more_components ||
        (outcome == Outcome::flat_spectrum && method.lanczos.is_for_a_steep_spectrum);
    if (!was_misinformed) {
      if (constraints.solver == Solver::lanczos) constraints.solver = Solver::automatic;
      constraints.implicit_lanczos = false;
      constraints.formed_lanczos = method.solver == Solver::lanczos;
    }
  }
  return first_plan(workload, constraints, machine);
}

Plan plan_together(const Workspace& ws, Index memory_limit,
                   const std::function<Plan(const Machine&)>& plan) {
  const Collectives& ranks = ws.ranks();
  const std::vector<ProductKind>& own = ws.capabilities().products;
  Machine machine{ws.costs(), own, memory_limit};
  if (ranks.is_alone()) return plan(machine);
  machine.memory_limit = static_cast<Index>(ranks.all_reduce_min({to_double(memory_limit)})[0]);
  ranks.broadcast(machine.products);
  for (ProductKind& kind : machine.products) {
    const auto same = std::ranges::find_if(own, [&](const ProductKind& mine) {
      return mine.operation == kind.operation && mine.arithmetic == kind.arithmetic &&
             mine.input == kind.input && mine.accumulator == kind.accumulator;
    });
    kind.rate = ranks.all_reduce_min({same == own.end() ? 0 : same->rate})[0];
  }
  std::erase_if(machine.products, [](const ProductKind& kind) { return kind.rate == 0; });
  Plan chosen = ranks.is_root() ? plan(machine) : Plan();
  ranks.broadcast(chosen);
  return chosen;
}

}  // namespace gpupca::detail
