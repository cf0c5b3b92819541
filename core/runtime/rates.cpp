#include "core/runtime/rates.hpp"

#include <array>
#include <cmath>

#include "core/base/text.hpp"

namespace gpupca::detail {
namespace {

auto named_costs(CostModel& costs) {
  return std::to_array<std::pair<const char*, double*>>(
      {{"gemm", &costs.gemm},
       {"float64 slowdown", &costs.float64_slowdown},
       {"thin gemm fraction", &costs.thin},
       {"bandwidth", &costs.bandwidth},
       {"upload", &costs.upload},
       {"eigh seconds, linear", &costs.eigh.linear},
       {"eigh seconds, quadratic", &costs.eigh.quadratic},
       {"eigh seconds, cubic", &costs.eigh.cubic},
       {"step seconds", &costs.step_seconds}});
}

}  // namespace

std::string rate_name(const ProductKind& kind) {
  constexpr std::array kOperations = {"cross-product", "two gemms", "fused", "sparse pairs"};
  const char* arithmetic = kind.is_exact()                                 ? "exact, "
                           : kind.arithmetic == Arithmetic::floating_point ? ""
                                                                           : "rounded, ";
  return text(kOperations.at(static_cast<std::size_t>(kind.operation)), ", ", arithmetic,
              name_of(kind.input), " to ", name_of(kind.accumulator));
}

Rates rates_of(CostModel costs) {
  Rates rates;
  for (const auto& [name, value] : named_costs(costs)) {
    if (*value > 0) rates[name] = *value;
  }
  return rates;
}

void apply_profile(const Profile& profile, const Backend& backend, CostModel& costs,
                   Capabilities& capabilities) {
  const auto entry = profile.empty() ? profile.end() : profile.find(backend.description());
  if (entry == profile.end()) return;
  const Rates& rates = entry->second;
  const auto take = [&](const std::string& name, double& value) {
    if (const auto found = rates.find(name); found != rates.end()) value = found->second;
  };
  const CostModel before = costs;
  for (const auto& [name, value] : named_costs(costs)) take(name, *value);
  for (ProductKind& kind : capabilities.products) {
    // A product that is not named keeps its ratio to gemm.
    const ElementType type =
        kind.arithmetic == Arithmetic::floating_point ? kind.accumulator : ElementType::float32;
    kind.rate *= costs.gemm_in(type) / before.gemm_in(type);
    take(rate_name(kind), kind.rate);
  }
}

void require_valid_profile(const Profile& profile, const std::string& cpu) {
  std::string backends;
  for (const auto& [backend, rates] : profile) {
    backends += text(backends.empty() ? "'" : ", '", backend, "'");
    for (const auto& [name, value] : rates) {
      if (!(value > 0 && std::isfinite(value)))
        throw InputError(text("the profile's '", name, "' must be a positive number, not ", value));
    }
  }
  if (profile.contains(cpu)) return;
  throw InputError(text("the profile has no rates for this CPU ('", cpu, "'), only for ", backends,
                        "; measure it with gpupca-bench --save-profile"));
}

}  // namespace gpupca::detail
