#pragma once

#include "core/backend/sparse.hpp"

namespace gpupca::detail {

/// The group of samples that has no neighbor outside itself, the one most pointed at first.
///
/// Each such group gives I - W a null vector, and beside the constant one these would be taken for
/// coordinates. So this throws InputError if there are several.
std::vector<Index> closed_group(const SparseRows& graph);

}  // namespace gpupca::detail
