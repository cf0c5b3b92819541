#include "core/eigensolvers.hpp"
#include "core/ritz.hpp"

namespace gpupca {

Eigenpairs solve_densely(EigenProblem& problem, MatrixView square, std::optional<RitzPairs> known) {
  Job& job = problem.job;
  const Buffer widened =
      square.type == ElementType::float64 ? Buffer() : job.copy(square, ElementType::float64);
  const MatrixView c = widened.view().empty() ? square : widened;
  RitzPairs pairs = known ? std::move(*known)
                          : leading_pairs(job, c, pairs_to_compute(problem.selection, c.rows, 0));
  const Index count = problem.selection.count(pairs.values);
  const MatrixView kept = pairs.vectors.rows(0, count);
  const Buffer products = job.allocate(c.type, count, c.rows);
  job.backend().symm(kept, c, products);
  std::vector<double> residuals = residual_norms(job, kept, products, pairs.values);
  return keep_first(count, std::move(pairs.values), std::move(residuals), std::move(pairs.vectors),
                    problem.selection);
}

Eigenpairs solve_by_svd(EigenProblem& problem, MatrixView factor) {
  Job& job = problem.job;
  const Index order = factor.rows;
  const Buffer singular = job.allocate(ElementType::float64, 1, order);
  Buffer vectors = job.allocate(ElementType::float64, order, order);
  job.backend().svd(factor, singular, vectors);
  std::vector<double> values = job.fetch(singular).row(0);
  for (double& value : values) value *= value;

  const Index count = problem.selection.count(values);
  const Buffer products = job.allocate(ElementType::float64, count, order);
  const Buffer halfway = job.allocate(ElementType::float64, count, order);
  job.backend().gemm(1, vectors.rows(0, count), factor, halfway, false);
  job.backend().gemm(1, halfway, factor.transposed(), products, false);
  std::vector<double> residuals = residual_norms(job, vectors.rows(0, count), products, values);
  return keep_first(count, std::move(values), std::move(residuals), std::move(vectors),
                    problem.selection);
}

}  // namespace gpupca
