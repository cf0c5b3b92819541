#include "core/linalg/orthonormal.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {

void fill_random(Workspace& ws, Random& random, MutableView vectors) {
  ws.backend().fill_random(random, std::sqrt(3 / to_double(vectors.cols)), vectors);
  random = random.after(vectors.rows * vectors.cols);
}

Table factor_rows(Workspace& ws, MutableView vectors) {
  const Buffer factor = ws.allocate(vectors.type, vectors.rows, vectors.rows);
  ws.backend().qr(vectors, factor, true);
  return download(ws, factor);
}

void orthonormalize(Workspace& ws, MutableView vectors) {
  const Table factor = factor_rows(ws, vectors);
  std::vector<double> signs(vectors.rows);
  for (Index i = 0; i < vectors.rows; ++i) signs[i] = factor(i, i) < 0 ? -1 : 1;
  scale_rows(ws, vectors, signs);
}

void project_out(Workspace& ws, MatrixView basis, MutableView vectors, MutableView overlaps) {
  if (basis.empty()) return;
  ws.backend().gemm(1, vectors, basis.transposed(), overlaps, false);
  ws.backend().gemm(-1, overlaps, basis, vectors, true);
}

void require_few_passes(int passes) {
  constexpr int kMostPasses = 32;
  if (passes >= kMostPasses) throw BackendError("an orthogonalization does not converge");
}

void complete_basis(Workspace& ws, Random& random, MutableView vectors, Index good) {
  if (good == vectors.rows) return;
  const MutableView fresh = vectors.row_range(good, vectors.rows - good);
  fill_random(ws, random, fresh);
  // Each pass loses as much orthogonality as its rows shrink, so repeat until they hardly do.
  // The second also takes what the first has left of good rows that are not quite orthogonal.
  double shortest = 0;
  for (int pass = 0; pass < 2 || shortest < 0.5; ++pass) {
    require_few_passes(pass);
    project_out(ws, vectors.row_range(0, good), fresh, ws.allocate(fresh.type, fresh.rows, good));
    const Table factor = factor_rows(ws, fresh);
    shortest = 1;
    for (Index i = 0; i < fresh.rows; ++i) shortest = std::min(shortest, std::abs(factor(i, i)));
  }
}

}  // namespace gpupca::detail
