#pragma once

#include <cmath>
#include <vector>

#include "core/base/random.hpp"
#include "core/data/samples.hpp"
#include "core/eigen/accuracy.hpp"

namespace gpupca::detail {

struct BackProjection {
  Buffer vectors;
  /// The most that the step has added to a residual, on the scale of the tolerance.
  double added_residual = 0;
};

/// The singular vectors on the other side, vectors A' / s, one for each value s^2. Where that
/// is 0, a random vector completes the orthonormal rows. `noise` bounds the error of the matrix
/// that the vectors came from.
BackProjection project_back(Workspace& ws, const Side& a, MatrixView vectors,
                            const std::vector<double>& values, const Accuracy& contract,
                            Random& random, double noise = HUGE_VAL);

}  // namespace gpupca::detail
