#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "core/base/random.hpp"
#include "core/eigen/accuracy.hpp"
#include "core/eigen/operator.hpp"
#include "core/eigen/selection.hpp"
#include "core/runtime/transfers.hpp"

/// Solvers for the leading eigenpairs of C = A' A, beside lanczos.hpp. docs/algorithms.md has their
/// steps.
namespace gpupca::detail {

struct EigenProblem {
  Workspace& ws;
  const Selection& selection;
  const Contract& contract;
  Random& random;
  Index products = 0;  ///< vectors that an iterative solver has multiplied by C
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
  /// An upper bound on the first value left out, where the solver has one.
  double next_value = std::numeric_limits<double>::infinity();
  double product_error = 0;  ///< as in KrylovBasis; 0 for other solvers
};

/// Randomized subspace iteration (Halko, Martinsson and Tropp, 2011), run until it converges.
Eigenpairs solve_by_subspace_iteration(EigenProblem& problem, const Operator& c);
Index first_subspace_size(Index count, Index order);

/// The backend's dense solver, in this precision, on a lower triangle, unless its pairs are
/// `known`. refine(the triangle in that precision, its pairs) may improve them.
Eigenpairs solve_densely(EigenProblem& problem, MatrixView triangle, ElementType precision,
                         std::optional<RitzPairs> known,
                         const std::function<void(MatrixView, RitzPairs&)>& refine);

/// The SVD of a float64 triangle L with L L' = C.
Eigenpairs solve_by_svd(EigenProblem& problem, MatrixView factor);

/// Runs `solve` on the first rank and gives every rank its result. Were each to iterate, rounding
/// would lead them apart. The others only take their part in the products with `c`.
std::optional<Eigenpairs> solve_on_root(
    EigenProblem& problem, const Operator& c,
    const std::function<std::optional<Eigenpairs>(const Operator&)>& solve);

}  // namespace gpupca::detail
