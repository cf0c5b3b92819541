#pragma once

#include "gpupca/context.hpp"

namespace gpupca {

/// What Components::intrinsic() stands for: from 1 to the count of features.
Index intrinsic_count(const Context& context, MatrixView data);

}  // namespace gpupca
