#pragma once

#include "core/base/detail.hpp"
#include "gpupca/missing.hpp"

/// Finds the gaps in data: the cells that are NaN.
namespace gpupca::detail {

bool has_gap(MatrixView host);
bool has_infinity(MatrixView host);

}  // namespace gpupca::detail
