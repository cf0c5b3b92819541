#pragma once

#include "core/base/detail.hpp"
#include "gpupca/model.hpp"

namespace gpupca::detail {

/// Rows of host memory less their reconstructions, in float64 and in standardized units if any. A
/// missing value that the model accepts has the residual 0.
Matrix residuals_of(const Model& model, MatrixView rows);

}  // namespace gpupca::detail
