#pragma once

#include "core/base/random.hpp"
#include "core/data/data_matrix.hpp"
#include "core/eigen/accuracy.hpp"

namespace gpupca::detail {

struct BackProjection {
  Buffer vectors;
  /// The most that the step has added to a residual, on the scale of the tolerance.
  double added_residual = 0;
};

/// From eigenvectors of B' B to the singular vectors on the other side: vectors B' / s, one for
/// each value s^2. Where that is 0, a random vector completes the orthonormal rows. `error` bounds
/// the error of the matrix that the vectors came from.
BackProjection project_back(DataMatrix& data, Side side, MatrixView vectors,
                            const std::vector<double>& values, const Contract& contract,
                            Random& random, double error = HUGE_VAL);

}  // namespace gpupca::detail
