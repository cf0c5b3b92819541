#include <algorithm>

#include "core/eigensolvers.hpp"
#include "core/panels.hpp"
#include "core/ritz.hpp"

namespace gpupca {

Eigenpairs solve_densely(EigenProblem& problem, MatrixView square) {
  Job& job = problem.job;
  const Buffer widened =
      square.type == ElementType::float64 ? Buffer() : job.copy(square, ElementType::float64);
  const MatrixView c = widened.view().empty() ? square : widened;
  RitzPairs pairs = leading_pairs(job, c, pairs_to_compute(problem.selection, c.rows, 0));
  const Index count = problem.selection.count(pairs.values);
  const MatrixView kept = pairs.vectors.rows(0, count);
  const Buffer products = job.allocate(c.type, count, c.rows);
  job.backend().symm(kept, c, products);
  std::vector<double> residuals = residual_norms(job, kept, products, pairs.values);
  return keep_first(count, std::move(pairs.values), std::move(residuals), std::move(pairs.vectors),
                    problem.selection);
}

Index svd_panel_rows(const Rates& rates, Index memory_limit, Index order, Index rows) {
  // Each panel is factored together with the triangle, so it should be several times as tall.
  const Index row_bytes = order * size_of(ElementType::float64);
  const Index wanted = std::min(4 * order, memory_limit / 8 / row_bytes);
  return std::min(rows, std::max({order, wanted, panel_rows(rates, memory_limit, row_bytes, 1)}));
}

namespace {

/// The lower triangle L with L L' = A' A.
Buffer triangular_factor(Job& job, const Centred& a) {
  Backend& backend = job.backend();
  const Index order = a.cols();
  const Index panel = svd_panel_rows(job.rates(), job.memory_limit(), order, a.rows());
  Buffer factor = job.allocate(ElementType::float64, order, order);
  const Buffer stack = job.allocate(ElementType::float64, order, std::min(order + panel, a.rows()));
  for (Index first = 0; first < a.rows();) {
    const Index carried = first == 0 ? 0 : order;  // the stack is [L, the next rows of A turned]
    const Index count = std::min(stack.view().cols - carried, a.rows() - first);
    if (carried > 0) backend.convert({factor}, stack.corner(order, order));
    job.convert(a.row_range(first, count).transposed(), stack.view().col_range(carried, count));
    backend.qr(stack.corner(order, carried + count), factor, false);
    first += count;
    job.report_progress(real(first) / real(a.rows()));
  }
  return factor;
}

}  // namespace

Eigenpairs solve_by_svd(EigenProblem& problem, const Centred& a) {
  Job& job = problem.job;
  const Index order = a.cols();
  job.begin_stage("qr");
  const Buffer factor = triangular_factor(job, a);

  job.begin_stage("eigensolve");
  const Buffer singular = job.allocate(ElementType::float64, 1, order);
  Buffer vectors = job.allocate(ElementType::float64, order, order);
  job.backend().svd(factor, singular, vectors);
  std::vector<double> values = job.fetch(singular).row(0);
  for (double& value : values) value *= value;

  const Index count = problem.selection.count(values);
  const Buffer products = job.allocate(ElementType::float64, count, order);
  const Buffer halfway = job.allocate(ElementType::float64, count, order);
  job.backend().gemm(1, vectors.rows(0, count), factor, halfway, false);
  job.backend().gemm(1, halfway, factor.view().transposed(), products, false);
  std::vector<double> residuals = residual_norms(job, vectors.rows(0, count), products, values);
  return keep_first(count, std::move(values), std::move(residuals), std::move(vectors),
                    problem.selection);
}

}  // namespace gpupca
