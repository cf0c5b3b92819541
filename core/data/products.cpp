#include "core/data/products.hpp"

#include <cmath>
#include <numeric>

#include "core/linalg/orthonormal.hpp"
#include "core/runtime/panels.hpp"

namespace gpupca::detail {

namespace {

/// out += vectors A'. Panels cut the longer side, so that they are small and the vectors are not
/// read too often.
void add_products(Workspace& ws, const Centered& a, MatrixView vectors, MutableView out,
                  const std::function<void(double)>& report) {
  if (ws.rates().centers_in_products && (vectors.rows > 32 || lies_by_columns(a.raw))) {
    const double operations = 2 * to_double(vectors.rows + 16) * to_double(a.rows());
    const Index step = round_up(1 + static_cast<Index>(0.1 * ws.rates().gemm / operations), 256);
    for (Index first = 0; first < a.cols(); first += step) {
      const Index count = std::min(step, a.cols() - first);
      ws.backend().centered_gemm({vectors.col_range(first, count)},
                                 a.col_range(first, count).transposed(), out);
      report(to_double(first) / to_double(a.cols()));
    }
    return;
  }
  const bool by_rows = a.rows() >= a.cols();
  const Centered tall = by_rows ? a : a.transposed();
  Panel(ws, tall.raw, vectors.type, kBlasPanelRows).walk(tall, [&](MatrixView panel, Index first) {
    if (by_rows) {
      ws.backend().gemm(1, vectors, panel.transposed(), out.col_range(first, panel.rows), true);
    } else {
      ws.backend().gemm(1, vectors.col_range(first, panel.rows), panel, out, true);
    }
    report(to_double(first) / to_double(tall.rows()));
  });
}

}  // namespace

void multiply(Workspace& ws, const Side& a, MatrixView vectors, MutableView out) {
  ws.backend().zero(out);
  a.samples.by_rows([&](MatrixView rows, Index first) {
    const auto report = [&](double share) {
      ws.timer().report((to_double(first) + share * to_double(rows.rows)) /
                        to_double(a.samples.rows()));
    };
    const Centered chunk{rows, a.terms};
    if (a.transposed) {
      add_products(ws, chunk.transposed(), vectors.col_range(first, rows.rows), out, report);
    } else {
      add_products(ws, chunk, vectors, out.col_range(first, rows.rows), report);
    }
  });
  sum_over_ranks(ws, out);
}

double unexplained_squares(Workspace& ws, const Side& a, MatrixView vectors) {
  Table sum(1, 1);
  a.walk(ws, [&](const Centered& chunk) {
    const Panel panel(ws, chunk.raw, vectors.type, kBlasPanelRows);
    const Buffer scores = ws.allocate(vectors.type, panel.capacity(), vectors.rows);
    panel.walk(chunk, [&](MutableView rows, Index /*first*/) {
      project_out(ws, vectors, rows, scores.rows(0, rows.rows));
      const std::vector<double> squares = squared_norms(ws, rows);
      sum(0, 0) += std::accumulate(squares.begin(), squares.end(), 0.0);
    });
  });
  ws.ranks().sum(sum);
  return sum(0, 0);
}

std::vector<double> squared_norms(Workspace& ws, MatrixView vectors) {
  if (vectors.empty()) return std::vector<double>(vectors.rows);
  const Buffer origin = ws.zeros(ElementType::float64, 1, vectors.rows);
  const Buffer sums = ws.allocate(ElementType::float64, 2, vectors.rows);
  ws.backend().moments(vectors.transposed(), origin, sums);
  return download(ws, sums.rows(1, 1)).row(0);
}

std::vector<double> norms(Workspace& ws, MatrixView vectors) {
  std::vector<double> roots = squared_norms(ws, vectors);
  for (double& root : roots) root = std::sqrt(root);
  return roots;
}

std::vector<double> inverses_of(std::vector<double> values) {
  for (double& value : values) value = value > 0 ? 1 / value : 0;
  return values;
}

Table scaling_terms(const std::vector<double>& factors) {
  Table terms(Centered::kTerms, std::ssize(factors));
  for (Index i = 0; i < terms.cols(); ++i) terms(Centered::kScale, i) = factors[i];
  return terms;
}

void scale_rows(Workspace& ws, MutableView vectors, const std::vector<double>& factors) {
  if (vectors.empty()) return;
  const Buffer terms = upload(ws, scaling_terms(factors).view(), vectors.type);
  ws.backend().convert({vectors, terms, true}, vectors);
}

}  // namespace gpupca::detail
