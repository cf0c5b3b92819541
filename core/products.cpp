#include "core/products.hpp"

#include <cmath>
#include <numeric>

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

Buffer scatter(Job& job, const Centred& a) {
  Backend& backend = job.backend();
  const ElementType type = a.terms.type;
  const Index order = a.cols();
  Buffer square = job.zeros(type, order, order);
  const bool in_runs = type == ElementType::float32 && a.rows() > kFloatRunRows;
  const Buffer total = job.zeros(ElementType::float64, in_runs ? order : 0, order);
  const Panel panel(job, a.raw, type, kBlasPanelRows);
  const Index run = in_runs ? kFloatRunRows : a.rows();
  for (Index start = 0; start < a.rows(); start += run) {
    const Centred rows = a.row_range(start, std::min(run, a.rows() - start));
    panel.walk(rows, [&](MatrixView converted, Index first) {
      backend.syrk(converted, square);
      job.report_progress(real(start + first) / real(a.rows()));
    });
    if (in_runs) {
      backend.accumulate(square, total);
      backend.zero(square);
    }
  }
  if (in_runs) backend.convert({total}, square);
  return square;
}

double unexplained_squares(Job& job, const Centred& a, MatrixView vectors) {
  const Panel panel(job, a.raw, vectors.type, kBlasPanelRows);
  const Buffer scores = job.allocate(vectors.type, panel.capacity(), vectors.rows);
  double sum = 0;
  panel.walk(a, [&](MutableView rows, Index /*first*/) {
    job.backend().gemm(1, rows, vectors.transposed(), scores.rows(0, rows.rows), false);
    job.backend().gemm(-1, scores.rows(0, rows.rows), vectors, rows, true);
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
