#include "core/backend/sparse.hpp"

#define EIGEN_USE_BLAS
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/SparseLU>

#include <algorithm>

#include "core/base/narrow.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail {

struct SparseFactors::Factors {
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::SparseLU<Eigen::SparseMatrix<double>, Eigen::NaturalOrdering<int>> lu;
};

SparseFactors::SparseFactors(const SparseRows& w, const std::vector<Index>& group, Index anchor)
    : factors_(std::make_unique<Factors>()) {
  const int order = narrow(w.order());
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(narrow(order * (w.width + 1)));
  for (int i = 0; i < order; ++i) {
    entries.emplace_back(i, i, i == anchor ? 2 : 1);
    for (Index at = i * w.width; at < (i + 1) * w.width; ++at)
      entries.emplace_back(i, w.columns[at], -w.entries[at]);
  }
  Eigen::SparseMatrix<double> matrix(order, order);
  matrix.setFromTriplets(entries.begin(), entries.end());

  // The graph is nearly symmetric and the diagonal strong, so rows and columns take one order.
  // With the group last the matrix is block triangular, and the block between adds no fill.
  std::vector<bool> in_group(order);
  for (const Index row : group) in_group[row] = true;
  Eigen::SparseMatrix<double> blocks = matrix;
  blocks.prune([&](Index row, Index col, double) { return in_group[row] == in_group[col]; });
  Eigen::AMDOrdering<int>()(blocks, factors_->order);
  int* first = factors_->order.indices().data();
  std::stable_partition(first, first + order, [&](int row) { return !in_group[row]; });
  matrix = factors_->order.transpose() * matrix * factors_->order;
  factors_->lu.isSymmetric(true);
  factors_->lu.setPivotThreshold(1e-3);
  const cpu::BlasThreads one(1);
  factors_->lu.compute(matrix);
  if (factors_->lu.info() != Eigen::Success)
    throw InputError("the weights have no single embedding; take more neighbors or regularization");
}

SparseFactors::~SparseFactors() = default;

void SparseFactors::solve(MutableView vectors, bool transposed) const {
  Eigen::Map<Eigen::MatrixXd, Eigen::Unaligned, Eigen::OuterStride<>> columns(
      vectors.at<double>(), vectors.cols, vectors.rows, Eigen::OuterStride<>(vectors.row_stride));
  const Eigen::MatrixXd given = factors_->order.transpose() * columns;
  Eigen::MatrixXd found;
  const cpu::BlasThreads one(1);
  if (transposed) {
    found = factors_->lu.transpose().solve(given);
  } else {
    found = factors_->lu.solve(given);
  }
  columns = factors_->order * found;
}

}  // namespace gpupca::detail
