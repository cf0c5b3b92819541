#pragma once

#include <vector>

#include "core/pca/loading.hpp"
#include "core/pca/request.hpp"

namespace gpupca::detail {

/// The leading singular values and right singular vectors of a Dataset's A.
struct Decomposition {
  std::vector<double> values;  ///< s^2, in A's units; 0 beyond the rank
  Buffer components;           ///< orthonormal rows, in the precision of the solver
  Report report;               ///< but for the times
};

/// Plans, solves, and moves up to a more accurate route until the contract holds.
Decomposition decompose(Workspace& ws, Loaded& loaded, const Request& request);

}  // namespace gpupca::detail
