#include "core/krylov_basis.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/orthonormal.hpp"

namespace gpupca {
namespace {

double sum_of_squares(const Table& table) {
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.cols(); ++j) sum += squared(table(i, j));
  }
  return sum;
}

/// Whether rows came out of a projection and a QR orthogonal to the basis. They lose as much
/// orthogonality as their triangle's smallest pivot is smaller than what went in.
bool kept_orthogonality(const Table& factor, double removed_squares) {
  const double mean_square = (sum_of_squares(factor) + removed_squares) / real(factor.rows());
  for (Index i = 0; i < factor.rows(); ++i) {
    if (squared(8 * factor(i, i)) <= mean_square) return false;
  }
  return true;
}

Table lower_product(const Table& a, const Table& b) {
  Table product(a.rows(), a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index k = 0; k <= i; ++k) {
      for (Index j = 0; j <= k; ++j) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

}  // namespace

KrylovBasis::KrylovBasis(EigenProblem& problem, const Operator& c, Index block, Index capacity)
    : problem_(problem), job_(problem.job), c_(c), block_(std::min(block, c.order)) {
  reserve(capacity);
  fill_random(job_, problem_.random, rows_.rows(0, block_));
  factor_rows(job_, rows_.rows(0, block_));
}

void KrylovBasis::reserve(Index capacity) {
  Buffer rows = job_.allocate(c_.type, capacity + block_, c_.order);
  if (capacity_ > 0) {
    job_.backend().convert({rows_.rows(0, size_ + next_width())},
                           rows.rows(0, size_ + next_width()));
  }
  Table projection(capacity, capacity);
  for (Index i = 0; i < size_; ++i) {
    for (Index j = 0; j <= i; ++j) projection(i, j) = projection_(i, j);
  }
  rows_ = std::move(rows);
  projection_ = std::move(projection);
  capacity_ = capacity;
}

void KrylovBasis::extend() {
  const Index width = next_width();
  const Index first = size_;
  size_ += width;
  const MutableView product = rows_.rows(size_, width);
  c_.apply(rows_.rows(first, width), product);
  problem_.products += width;

  // The first projection takes the large parts, on the last two blocks; the second, on all, takes
  // what rounding has left.
  const Buffer large = project_out(job_, rows_.rows(coupled_from_, size_ - coupled_from_), product);
  const Table small = job_.fetch(project_out(job_, rows_.rows(0, size_), product));
  add_to_projection(job_.fetch(large), coupled_from_);
  add_to_projection(small, 0);
  coupled_from_ = first;

  if (next_width() == block_) {
    normalise_next(sum_of_squares(small));
  } else {
    complete_basis(job_, problem_.random, rows_.rows(0, c_.order), size_);
    coupled_from_ = 0;
  }
}

void KrylovBasis::add_to_projection(const Table& overlaps, Index first_col) {
  const Index first_row = size_ - overlaps.rows();
  for (Index i = 0; i < overlaps.rows(); ++i) {
    for (Index j = 0; j < overlaps.cols(); ++j) {
      projection_(first_row + i, first_col + j) += overlaps(i, j);
    }
  }
}

void KrylovBasis::normalise_next(double removed_squares) {
  const MutableView next = rows_.rows(size_, block_);
  Table factor = factor_rows(job_, next);
  coupling_ = factor;
  // The product had fewer new directions than rows. Noise at the level of rounding makes sure that
  // some remain of each row, and these continue the basis.
  while (!kept_orthogonality(factor, removed_squares)) {
    const Buffer noise = job_.allocate(c_.type, block_, c_.order);
    fill_random(job_, problem_.random, noise);
    Table sizes(block_, block_);
    for (Index i = 0; i < block_; ++i) sizes(i, i) = epsilon_of(c_.type) / 2;
    job_.backend().gemm(1, job_.send(sizes.view(), c_.type), noise, next, true);
    removed_squares = sum_of_squares(job_.fetch(project_out(job_, rows_.rows(0, size_), next)));
    factor = factor_rows(job_, next);
    coupling_ = lower_product(coupling_, factor);
  }
}

void KrylovBasis::restart(const RitzPairs& pairs) {
  const Index kept = std::ssize(pairs.values);
  const Buffer next = job_.copy(rows_.rows(size_, next_width()), c_.type);
  job_.backend().convert({ritz_vectors(pairs, kept)}, rows_.rows(0, kept));
  job_.backend().convert({next}, rows_.rows(kept, next.view().rows));
  projection_ = Table(capacity_, capacity_);
  for (Index i = 0; i < kept; ++i) projection_(i, i) = pairs.values[i];
  size_ = kept;
  coupled_from_ = 0;
}

RitzPairs KrylovBasis::ritz_pairs(Index count) const {
  const MatrixView projection = projection_.view().row_range(0, size_).col_range(0, size_);
  return leading_pairs(job_, job_.resident(projection).view, count);
}

std::vector<double> KrylovBasis::residuals(const RitzPairs& pairs) const {
  std::vector<double> norms(pairs.values.size());
  if (spans_everything()) return norms;
  const Table last = job_.fetch(pairs.vectors.view().col_range(size_ - block_, block_));
  for (Index pair = 0; pair < last.rows(); ++pair) {
    double squares = 0;
    for (Index j = 0; j < block_; ++j) {
      double entry = 0;
      for (Index i = j; i < block_; ++i) entry += last(pair, i) * coupling_(i, j);
      squares += squared(entry);
    }
    norms[pair] = std::sqrt(squares);
  }
  return norms;
}

Buffer KrylovBasis::ritz_vectors(const RitzPairs& pairs, Index count) const {
  Buffer vectors = job_.allocate(c_.type, count, c_.order);
  job_.backend().gemm(1, job_.copy(pairs.vectors.rows(0, count), c_.type), rows_.rows(0, size_),
                      vectors, false);
  return vectors;
}

}  // namespace gpupca
