#pragma once

#include <cmath>
#include <vector>

#include "core/eigen/eigensolvers.hpp"

namespace gpupca::detail {

/// The `count` largest eigenpairs of a symmetric matrix, from its lower triangle. It may return
/// fewer once their sum is above `enough`. Beside a device, the host solves what it is faster at,
/// and the vectors then stay in its memory if the triangle is there.
RitzPairs leading_pairs(Workspace& ws, MatrixView triangle, Index count, double enough = HUGE_VAL);

/// How many leading pairs to compute of a matrix of this order, to choose from and to judge.
Index pairs_to_compute(const Selection& selection, Index order, Index spare);

/// |product - value vector| for each row. `products` is overwritten.
std::vector<double> residual_norms(Workspace& ws, MatrixView vectors, MutableView products,
                                   const std::vector<double>& values);

/// How many of the first `count` pairs meet the contract. One more pair, if given, sets the gaps.
Index count_converged(const Contract& contract, const std::vector<double>& values,
                      const std::vector<double>& residuals, Index count);

/// The first `count` pairs.
Eigenpairs keep_first(Index count, std::vector<double> values, std::vector<double> residuals,
                      Buffer vectors, const Selection& selection);

}  // namespace gpupca::detail
