#pragma once

#include "gpupca/model.hpp"

namespace gpupca {

/// Throws InputError if the parts do not agree.
ModelParts checked_model(ModelParts parts);

}  // namespace gpupca
