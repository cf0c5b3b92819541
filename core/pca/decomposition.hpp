#pragma once

#include "core/pca/loading.hpp"

namespace gpupca::detail {

/// The leading singular values and right singular vectors of a DataMatrix's A.
struct Decomposition {
  std::vector<double> values;  ///< s^2, in A's units; 0 beyond the rank
  Buffer components;           ///< k x p orthonormal rows, in the precision of the solver
  Report report;               ///< without the backend, the reason and the times
};

/// Plans, attempts, and plans again, until an attempt meets the accuracy contract.
Decomposition decompose(Workspace& ws, Loaded& loaded, const Request& request);

}  // namespace gpupca::detail
