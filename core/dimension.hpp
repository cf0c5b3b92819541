#pragma once

#include "core/points.hpp"
#include "gpupca/manifold.hpp"

namespace gpupca {

/// What Components::intrinsic() stands for: from 1 to the count of features.
Index intrinsic_count(const Context& context, MatrixView data);
/// The same for distinct samples. Their `known` neighbours save a search if they are enough.
Index intrinsic_count(const Context& context, const Points& distinct, const Neighbors& known);

}  // namespace gpupca
