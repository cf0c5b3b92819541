#pragma once

#include "core/manifold/points.hpp"
#include "gpupca/manifold.hpp"

namespace gpupca::detail {

/// What Components::intrinsic() stands for: from 1 to the count of features.
/// With `standardize`, distances are those between the standardized samples.
Index intrinsic_count(const Context& context, MatrixView data, bool standardize);
/// The same for distinct samples. Their `known` neighbors save a search if they are enough.
Index intrinsic_count(const Context& context, const Points& distinct, const Neighbors& known);

}  // namespace gpupca::detail
