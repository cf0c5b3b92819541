#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "core/base/random.hpp"
#include "core/eigen/accuracy.hpp"
#include "core/eigen/operator.hpp"
#include "core/eigen/selection.hpp"
#include "core/runtime/transfers.hpp"

/// The four ways to the leading eigenpairs of C = A' A. docs/algorithms.md has their steps.
namespace gpupca::detail {

/// Lanczos gives up once, for a new plan, if it finds that it needs so many times the pairs
/// guessed.
inline constexpr Index kMisjudgedCount = 2;

struct EigenProblem {
  Workspace& ws;
  const Selection& selection;
  const Accuracy& contract;
  Random& random;
  Index products = 0;  ///< vectors that an iterative solver has multiplied by C
  /// What a Lanczos run that gave up had learnt: the pairs wanted, and how many times the vectors
  /// of expected_basis they take.
  Index learnt_count = 0;
  double learnt_slowness = 1;
  bool learnt_flat = false;
  bool stalled = false;  ///< the run gave up because rounding errors kept it from converging
};

/// The leading eigenpairs of a symmetric matrix.
struct RitzPairs {
  std::vector<double> values;  ///< descending, and not negative
  Buffer vectors;              ///< of the matrix's type
};

/// The pairs that the selection keeps.
struct Eigenpairs {
  std::vector<double> values;     ///< descending, and not negative
  std::vector<double> residuals;  ///< |C v - value v|
  Buffer vectors;                 ///< orthonormal rows
  /// The smallest eigenvalue that had a say in the result.
  double smallest_used = 0;
  /// Lanczos also gives these: how high the first value left out may be, and as KrylovBasis.
  double next_value = std::numeric_limits<double>::infinity();
  double product_error = 0;
};

/// What the planner knows of a Lanczos run's costs.
struct LanczosBudget {
  Index block = 8;
  double seconds_per_vector = 0;
  /// The time of the next best route. The run gives up when it expects to need more than that.
  double rival_seconds = std::numeric_limits<double>::infinity();
  double rival_iterating = 0;  ///< the part of that which a flat spectrum prolongs too
  bool is_for_a_steep_spectrum =
      false;  ///< float64 was a precaution, which a flat one does not need
};

/// The basis that block Lanczos needs for `count` pairs of face-like data, and the most it holds.
Index expected_basis(Index count, Index block, bool tight);
Index basis_capacity(Index count, Index block, bool tight, Index order);

/// Block Lanczos with thick restarts. Returns nothing if it gives up, which it does whatever the
/// budget once it has stalled, or has multiplied more vectors than forming C would take.
std::optional<Eigenpairs> solve_by_lanczos(EigenProblem& problem, const Operator& c,
                                           const LanczosBudget& budget);

/// Randomized subspace iteration.
Eigenpairs solve_by_subspace_iteration(EigenProblem& problem, const Operator& c);
Index first_subspace_size(Index count, Index order);

/// The backend's dense solver, in float64, on a lower triangle, unless its pairs are `known`.
/// mend(the float64 triangle, its pairs) may improve them.
Eigenpairs solve_densely(EigenProblem& problem, MatrixView square, std::optional<RitzPairs> known,
                         const std::function<void(MatrixView, RitzPairs&)>& mend);

/// The SVD of a float64 triangle L with L L' = C.
Eigenpairs solve_by_svd(EigenProblem& problem, MatrixView factor);

/// Runs `solve` on the first rank and gives every rank its result. Were each to iterate, rounding
/// would lead them apart. The others only take their part in the products with `c`.
std::optional<Eigenpairs> solve_on_root(
    EigenProblem& problem, const Operator& c,
    const std::function<std::optional<Eigenpairs>(const Operator&)>& solve);

}  // namespace gpupca::detail
