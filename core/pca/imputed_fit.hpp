#pragma once

#include "core/runtime/collectives.hpp"
#include "gpupca/model.hpp"

namespace gpupca::detail {

/// The fit of this rank's rows with Missing::impute; they hold no infinity. It holds a copy of
/// them, and a byte for each cell. Throws InputError if a column has no value.
ModelParts fit_imputed(const Context& context, const Collectives& ranks, const RowSource& data,
                       FitOptions options);

}  // namespace gpupca::detail
