#include <algorithm>

#include "core/eigen/eigensolvers.hpp"
#include "core/eigen/ritz.hpp"

namespace gpupca::detail {
namespace {

/// The residuals of the first and last 16 pairs, and 0 between. A dense solver's residuals are all
/// of one size, so the last count the most, and to measure all would take a third as long again.
std::vector<double> sampled_residuals(Workspace& ws, MatrixView c, const RitzPairs& pairs,
                                      Index count) {
  const Index some = count > 32 ? 16 : count;
  std::vector<double> residuals(count);
  const Buffer products = ws.allocate(c.type, some, c.rows);
  for (Index first = 0; first < count; first = std::max(first + some, count - some)) {
    const MatrixView vectors = pairs.vectors.rows(first, some);
    ws.backend().symm(vectors, c, products);
    const auto values = pairs.values.begin() + first;
    std::ranges::copy(residual_norms(ws, vectors, products, {values, values + some}),
                      residuals.begin() + first);
  }
  return residuals;
}

}  // namespace

Eigenpairs solve_densely(EigenProblem& problem, MatrixView triangle, ElementType precision,
                         std::optional<RitzPairs> known,
                         const std::function<void(MatrixView, RitzPairs&)>& refine) {
  Workspace& ws = problem.ws;
  const Buffer widened = triangle.type == precision ? Buffer() : ws.copy(triangle, precision);
  const MatrixView c = widened.view().empty() ? triangle : widened;
  RitzPairs pairs = known ? std::move(*known)
                          : leading_pairs(ws, c, pairs_to_compute(problem.selection, c.rows, 1),
                                          problem.selection.enough());
  refine(c, pairs);
  const Index count = problem.selection.count(pairs.values);
  std::vector<double> residuals = sampled_residuals(ws, c, pairs, count);
  const double next = count < std::ssize(pairs.values) ? pairs.values[count] : HUGE_VAL;
  Eigenpairs kept = keep_first(count, std::move(pairs.values), std::move(residuals),
                               std::move(pairs.vectors), problem.selection);
  kept.next_value = next;
  return kept;
}

Eigenpairs solve_by_svd(EigenProblem& problem, MatrixView factor) {
  Workspace& ws = problem.ws;
  const Index order = factor.rows;
  const Buffer singular = ws.allocate(ElementType::float64, 1, order);
  Buffer vectors = ws.allocate(ElementType::float64, order, order);
  ws.backend().svd(factor, singular, vectors);
  std::vector<double> values = download(ws, singular).row(0);
  for (double& value : values) value *= value;

  const Index count = problem.selection.count(values);
  const Buffer products = ws.allocate(ElementType::float64, count, order);
  const Buffer halfway = ws.allocate(ElementType::float64, count, order);
  ws.backend().gemm(1, vectors.rows(0, count), factor, halfway, false);
  ws.backend().gemm(1, halfway, factor.transposed(), products, false);
  std::vector<double> residuals = residual_norms(ws, vectors.rows(0, count), products, values);
  return keep_first(count, std::move(values), std::move(residuals), std::move(vectors),
                    problem.selection);
}

}  // namespace gpupca::detail
