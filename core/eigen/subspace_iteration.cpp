#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "core/eigen/ritz.hpp"
#include "core/linalg/orthonormal.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {
namespace {

/// Iterations after which the subspace doubles: a flat spectrum would otherwise take thousands.
constexpr int kIterationsPerSize = 16;

/// An orthonormal basis of `size` rows that spans `start`, and random directions for the rest.
Buffer basis_from(EigenProblem& problem, MatrixView start, Index size) {
  Workspace& ws = problem.ws;
  Buffer basis = ws.allocate(start.type, size, start.cols);
  if (!start.empty()) ws.backend().convert({start}, basis.rows(0, start.rows));
  if (size > start.rows) fill_random(ws, problem.random, basis.rows(start.rows, size - start.rows));
  factor_rows(ws, basis);
  return basis;
}

}  // namespace

Index first_subspace_size(Index count, Index order) { return std::min(order, 2 * count + 10); }

Eigenpairs solve_by_subspace_iteration(EigenProblem& problem, const Operator& c) {
  Workspace& ws = problem.ws;
  Backend& backend = ws.backend();
  Index size = first_subspace_size(problem.selection.expected_count(), c.order);
  Buffer basis = basis_from(problem, {nullptr, c.type, 0, c.order, c.order, 1}, size);

  for (int iteration = 1;; ++iteration) {
    const Buffer images = ws.allocate(c.type, size, c.order);
    c.apply(basis, images);
    problem.products += size;
    const Buffer projected = ws.allocate(c.type, size, size);
    backend.gemm(1, images, basis.view().transposed(), projected, false);
    RitzPairs ritz = leading_pairs(ws, ws.copy(projected, ElementType::float64), size);
    const Buffer rotation = ws.copy(ritz.vectors, c.type);
    Buffer vectors = ws.allocate(c.type, size, c.order);
    backend.gemm(1, rotation, basis, vectors, false);
    backend.gemm(1, rotation, images, basis, false);

    // A Ritz vector's residual is what its image has outside the subspace.
    const Index count = problem.selection.count(ritz.values);
    const Index judged = std::min(size, count + 1);
    backend.convert({basis.rows(0, judged)}, images.rows(0, judged));
    project_out(ws, vectors, images.rows(0, judged), projected.rows(0, judged));
    std::vector<double> residuals = norms(ws, images.rows(0, judged));
    std::vector<double> above_noise = residuals;
    for (double& residual : above_noise) {
      residual =
          std::max(0.0, residual - fitted::kIterationError * epsilon_of(c.type) * ritz.values[0]);
    }
    const Index converged = count_converged(
        problem.contract, {ritz.values.begin(), ritz.values.begin() + judged}, above_noise, count);
    if (size == c.order || (iteration > 1 && count < size && converged == count)) {
      return keep_first(count, std::move(ritz.values), std::move(residuals), std::move(vectors),
                        problem.selection);
    }
    ws.timer().report(to_double(converged) / to_double(count));

    if (iteration % kIterationsPerSize == 0 || 3 * count > 2 * size) {
      size = std::min(c.order, 2 * size);
    }
    basis = basis_from(problem, basis, size);
  }
}

}  // namespace gpupca::detail
