#include "core/products.hpp"

#include <cmath>
#include <numeric>

#include "core/orthonormal.hpp"
#include "core/panels.hpp"

namespace gpupca {

Buffer multiply(Job& job, const Centred& a, MatrixView vectors) {
  Backend& backend = job.backend();
  Buffer out = job.allocate(vectors.type, vectors.rows, a.rows());
  // Panels cut the longer side, so that they are small and the vectors are not read too often.
  if (a.rows() >= a.cols()) {
    Panel(job, a.raw, vectors.type, kBlasPanelRows).walk(a, [&](MatrixView panel, Index first) {
      backend.gemm(1, vectors, panel.transposed(), out.view().col_range(first, panel.rows), false);
      job.report_progress(real(first) / real(a.rows()));
    });
  } else {
    const Centred at = a.transposed();
    Panel(job, at.raw, vectors.type, kBlasPanelRows).walk(at, [&](MatrixView panel, Index first) {
      backend.gemm(1, vectors.col_range(first, panel.rows), panel, out, first > 0);
      job.report_progress(real(first) / real(at.rows()));
    });
  }
  return out;
}

double unexplained_squares(Job& job, const Centred& a, MatrixView vectors) {
  const Panel panel(job, a.raw, vectors.type, kBlasPanelRows);
  const Buffer scores = job.allocate(vectors.type, panel.capacity(), vectors.rows);
  double sum = 0;
  panel.walk(a, [&](MutableView rows, Index /*first*/) {
    project_out(job, vectors, rows, scores.rows(0, rows.rows));
    const std::vector<double> squares = squared_norms(job, rows);
    sum += std::accumulate(squares.begin(), squares.end(), 0.0);
  });
  return sum;
}

std::vector<double> squared_norms(Job& job, MatrixView vectors) {
  if (vectors.empty()) return std::vector<double>(vectors.rows);
  const Buffer origin = job.zeros(ElementType::float64, 1, vectors.rows);
  const Buffer sums = job.allocate(ElementType::float64, 2, vectors.rows);
  job.backend().moments(vectors.transposed(), origin, sums);
  return job.fetch(sums.rows(1, 1)).row(0);
}

std::vector<double> norms(Job& job, MatrixView vectors) {
  std::vector<double> roots = squared_norms(job, vectors);
  for (double& root : roots) root = std::sqrt(root);
  return roots;
}

Table scaling_terms(const std::vector<double>& factors) {
  Table terms(Centred::kTerms, std::ssize(factors));
  for (Index i = 0; i < terms.cols(); ++i) terms(Centred::kScale, i) = factors[i];
  return terms;
}

void scale_rows(Job& job, MutableView vectors, const std::vector<double>& factors) {
  if (vectors.empty()) return;
  const Buffer terms = job.send(scaling_terms(factors).view(), vectors.type);
  job.backend().convert({vectors, terms, true}, vectors);
}

}  // namespace gpupca
