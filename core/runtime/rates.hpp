#pragma once

#include "core/backend/backend.hpp"
#include "gpupca/profile.hpp"

/// The planner's rates under the names that a Profile gives them.
namespace gpupca::detail {

/// Such as "cross-product, exact, uint8 to int32".
std::string rate_name(const ProductKind& kind);

/// The costs, by name.
Rates rates_of(CostModel costs);

/// Replaces the costs and the products' rates that the profile has for this backend.
void apply_profile(const Profile& profile, const Backend& backend, CostModel& costs,
                   Capabilities& capabilities);

/// Throws InputError for a rate that is not a positive number, or if `cpu` is not in the profile.
void require_valid_profile(const Profile& profile, const std::string& cpu);

}  // namespace gpupca::detail
