#include "core/eigen/ritz.hpp"

#include <algorithm>

#include "core/linalg/scaling.hpp"

namespace gpupca::detail {

RitzPairs leading_pairs(Workspace& ws, MatrixView triangle, Index count, double enough) {
  if (ws.costs().host_solves_faster(triangle.rows, count)) {
    if (triangle.memory == Memory::host) return leading_pairs(ws.host(), triangle, count, enough);
    RitzPairs pairs = leading_pairs(ws.host(), download(ws, triangle).view(), count, enough);
    pairs.vectors = upload(ws, pairs.vectors, triangle.type);
    return pairs;
  }
  const Buffer values = ws.allocate(triangle.type, 1, count);
  Buffer vectors = ws.allocate(triangle.type, count, triangle.rows);
  const Index found = ws.backend().eigh(make_resident(ws, triangle).view, values, vectors, enough);
  RitzPairs pairs{download(ws, values.corner(1, found)).row(0),
                  std::move(vectors).first_rows(found)};
  for (double& value : pairs.values) value = std::max(value, 0.0);
  return pairs;
}

Index pairs_to_compute(const Selection& selection, Index order, Index spare) {
  const Index wanted = selection.expected_count() + spare;
  return selection.fixed_count() && wanted + 1 < order ? wanted : order;
}

std::vector<double> residual_norms(Workspace& ws, MatrixView vectors, MutableView products,
                                   const std::vector<double>& values) {
  // A few rows at a time, since the diagonal matrix of values is applied as a full one.
  constexpr Index kRows = 16;
  Table diagonals(vectors.rows, kRows);
  for (Index i = 0; i < vectors.rows; ++i) diagonals(i, i % kRows) = values[i];
  const Buffer factors = upload(ws, diagonals.view(), vectors.type);
  for (Index first = 0; first < vectors.rows; first += kRows) {
    const Index count = std::min(kRows, vectors.rows - first);
    ws.backend().gemm(-1, factors.rows(first, count).col_range(0, count),
                      vectors.row_range(first, count), products.row_range(first, count), true);
  }
  return norms(ws, products);
}

Index count_converged(const Contract& contract, const std::vector<double>& values,
                      const std::vector<double>& residuals, Index count) {
  // The first value left out may itself still rise by its residual.
  const double next = count < std::ssize(values) ? values[count] + residuals[count] : values[0];
  Index converged = 0;
  for (Index i = 0; i < std::min(count, std::ssize(values)); ++i) {
    if (contract.converged(values[i], residuals[i], values[i] - next, values[0])) ++converged;
  }
  return converged;
}

Eigenpairs keep_first(Index count, std::vector<double> values, std::vector<double> residuals,
                      Buffer vectors, const Selection& selection) {
  const Index used = selection.needs_all_values() ? selection.rank_limit() : count;
  const double smallest_used = values[std::min(used, std::ssize(values)) - 1];
  values.resize(count);
  residuals.resize(count);
  return {std::move(values), std::move(residuals), std::move(vectors).first_rows(count),
          smallest_used};
}

}  // namespace gpupca::detail
