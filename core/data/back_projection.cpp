#include "core/data/back_projection.hpp"

#include "core/linalg/orthonormal.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {
namespace {

/// Dividing by a small s magnifies what rounding left of the larger components. An overlap g with
/// one of value l spoils orthogonality, and adds g l to the residual. Returns the largest such
/// addition on the scale of the tolerance, or infinity if an overlap itself is too large.
double residual_from_overlaps(Workspace& ws, MatrixView vectors, const std::vector<double>& values,
                              const Contract& contract) {
  const Buffer products = ws.zeros(vectors.type, vectors.rows, vectors.rows);
  ws.backend().syrk({vectors.transposed()}, products);
  const Table overlaps = download(ws, products);
  double largest = 0;
  for (Index i = 0; i < vectors.rows; ++i) {
    double squares = 0;
    for (Index j = 0; j < i; ++j) {
      if (std::abs(overlaps(i, j)) > contract.orthonormality() / 8) return HUGE_VAL;
      squares += squared(overlaps(i, j) * values[j]);
    }
    largest =
        std::max(largest, contract.relative_residual(values[i], std::sqrt(squares), values[0]));
  }
  return largest;
}

}  // namespace

BackProjection project_back(DataMatrix& data, Side side, MatrixView vectors,
                            const std::vector<double>& values, const Contract& contract,
                            Random& random, double error) {
  Workspace& ws = data.workspace();
  const Index count = std::ssize(values);
  const Index rank = count - std::count(values.begin(), values.end(), 0.0);
  Buffer all = ws.allocate(vectors.type, count, data.profile().depth(side));
  double added = 0;
  if (rank > 0) {
    const MutableView images = all.rows(0, rank);
    data.multiply(side, vectors.row_range(0, rank), images);
    scale_rows(ws, images, inverses_of(norms(ws, images)));
    // The overlaps are at most error / (s_i s_j).
    const double least = values[rank - 1];
    added = contract.relative_residual(least, error * std::sqrt(values[0] / least), values[0]);
    if (!(error <= least * contract.orthonormality() / 2 && added <= contract.tolerance() / 4))
      added = residual_from_overlaps(ws, images, values, contract);
    if (added > contract.tolerance() / 4) {
      orthonormalize(ws, images);
      added = 0;
    }
  }
  complete_basis(ws, random, all, rank);
  return {std::move(all), added};
}

}  // namespace gpupca::detail
