#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "core/contract.hpp"
#include "core/job.hpp"
#include "core/operator.hpp"
#include "core/random.hpp"
#include "core/selection.hpp"

/// The four ways to the leading eigenpairs of C = A' A. docs/algorithms.md has their steps.
namespace gpupca {

struct EigenProblem {
  Job& job;
  const Selection& selection;
  const Contract& contract;
  Random& random;
  Index products = 0;  ///< vectors that an iterative solver has multiplied by C
  /// What a Lanczos run that gave up had learnt: the pairs wanted, and how many times the vectors
  /// of expected_basis they take.
  Index learnt_count = 0;
  double learnt_slowness = 1;
};

/// The pairs that the selection keeps.
struct Eigenpairs {
  std::vector<double> values;     ///< falling, and not negative
  std::vector<double> residuals;  ///< |C v - value v|
  Buffer vectors;                 ///< orthonormal rows
  /// The smallest eigenvalue that had a say in the result.
  double smallest_used = 0;
};

/// What the planner knows of a Lanczos run's costs.
struct LanczosBudget {
  Index block = 8;
  double seconds_per_vector = 0;
  /// The time of the next best route. The run gives up when it expects to need more than that.
  double rival_seconds = std::numeric_limits<double>::infinity();
};

/// The basis that block Lanczos needs for `count` pairs of face-like data, and the most it holds.
Index expected_basis(Index count, Index block);
Index basis_capacity(Index count, Index block, Index order);

/// Block Lanczos with thick restarts. Returns nothing if it gives up.
std::optional<Eigenpairs> solve_by_lanczos(EigenProblem& problem, const Operator& c,
                                           const LanczosBudget& budget);

/// Randomized subspace iteration.
Eigenpairs solve_by_subspace_iteration(EigenProblem& problem, const Operator& c);
Index first_subspace_size(Index count, Index order);

/// The backend's dense solver, in float64, on a lower triangle.
Eigenpairs solve_densely(EigenProblem& problem, MatrixView square);

/// QR of `a`, a panel at a time, then the SVD of the triangle: C is never formed. In float64.
Eigenpairs solve_by_svd(EigenProblem& problem, const Centred& a);
Index svd_panel_rows(const Rates& rates, Index memory_limit, Index order, Index rows);

}  // namespace gpupca
