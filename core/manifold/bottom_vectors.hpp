#pragma once

#include "core/backend/sparse.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

struct BottomVectors {
  Table vectors;               ///< orthonormal rows
  std::vector<double> values;  ///< ascending
  double max_residual = 0;     ///< as a fraction of M's largest diagonal entry
  Index products = 0;
};

/// The lowest eigenpairs of M = (I - W)' (I - W) after the constant one, where W's rows sum to 1.
/// `ws` is on the host.
BottomVectors bottom_vectors(Workspace& ws, const SparseRows& w, Index count, std::uint64_t seed);

}  // namespace gpupca::detail
