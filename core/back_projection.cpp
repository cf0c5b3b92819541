#include "core/back_projection.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/orthonormal.hpp"
#include "core/products.hpp"

namespace gpupca {
namespace {

/// Dividing by a small s magnifies what rounding left of the larger components. An overlap g with
/// one of value l spoils orthogonality, and adds g l to the residual.
bool are_orthogonal_enough(Job& job, MatrixView vectors, const std::vector<double>& values,
                           const Contract& contract) {
  const Buffer products = job.zeros(vectors.type, vectors.rows, vectors.rows);
  job.backend().syrk({vectors.transposed()}, products);
  const Table overlaps = job.fetch(products);
  for (Index i = 0; i < vectors.rows; ++i) {
    double squares = 0;
    for (Index j = 0; j < i; ++j) {
      if (std::abs(overlaps(i, j)) > contract.orthonormality() / 8) return false;
      squares += squared(overlaps(i, j) * values[j]);
    }
    if (contract.relative_residual(values[i], std::sqrt(squares), values[0]) >
        contract.tolerance() / 4)
      return false;
  }
  return true;
}

}  // namespace

Buffer project_back(Job& job, const Side& a, MatrixView vectors, const std::vector<double>& values,
                    const Contract& contract, Random& random, double noise) {
  const Index count = std::ssize(values);
  const Index rank = count - std::count(values.begin(), values.end(), 0.0);
  Buffer all = job.allocate(vectors.type, count, a.rows());
  if (rank > 0) {
    const MutableView images = all.rows(0, rank);
    multiply(job, a, vectors.row_range(0, rank), images);
    scale_rows(job, images, inverses_of(norms(job, images)));
    // The overlaps are at most noise / (s_i s_j).
    const double least = values[rank - 1];
    const double residual = noise * std::sqrt(values[0] / least);
    const bool is_safe =
        noise <= least * contract.orthonormality() / 2 &&
        contract.relative_residual(least, residual, values[0]) <= contract.tolerance() / 4;
    if (!is_safe && !are_orthogonal_enough(job, images, values, contract))
      orthonormalise(job, images);
  }
  complete_basis(job, random, all, rank);
  return all;
}

}  // namespace gpupca
