#pragma once

#include "core/base/detail.hpp"
#include "gpupca/model.hpp"

namespace gpupca::detail {

/// Throws InputError if the parts do not agree.
ModelParts checked_model(ModelParts parts);

}  // namespace gpupca::detail
