#pragma once

#include "core/manifold/points.hpp"
#include "gpupca/manifold.hpp"

namespace gpupca::detail {

/// Among the other samples if `queries` is null. `report` gets the backend and the reason for it.
Neighbors find_neighbors(const Context& context, const Points& samples, const Points* queries,
                         Index count, Report* report = nullptr);

}  // namespace gpupca::detail
