#include "core/eigen/krylov_basis.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/cholesky.hpp"
#include "core/linalg/orthonormal.hpp"

namespace gpupca::detail {
namespace {

/// Beyond these condition numbers, a block is factored by Householder and not by Cholesky, and has
/// lost too much orthogonality to do without another pass.
constexpr double kCholeskyCondition = 30;
constexpr double kOnePassCondition = 3;

double sum_of_squares(const Table& table, Index first_col, Index cols) {
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = first_col; j < first_col + cols; ++j) sum += squared(table(i, j));
  }
  return sum;
}

}  // namespace

KrylovBasis::KrylovBasis(EigenProblem& problem, const Operator& c, Index block, Index capacity,
                         MatrixView start)
    : problem_(problem), ws_(problem.ws), c_(c), block_(std::min(block, c.order)) {
  reserve(capacity);
  fill_random(ws_, problem_.random, rows_.rows(0, block_));
  copy_in(ws_, start, rows_.rows(0, start.rows));
  normalize_next(orthogonalize(rows_.rows(0, block_), 0));
}

void KrylovBasis::reserve(Index capacity) {
  Buffer rows = ws_.allocate(c_.type, capacity + block_, c_.order);
  if (capacity_ > 0) {
    ws_.backend().convert({rows_.rows(0, size_ + next_width())},
                          rows.rows(0, size_ + next_width()));
  }
  Table projection(capacity, capacity);
  for (Index i = 0; i < size_; ++i) {
    for (Index j = 0; j <= i; ++j) projection(i, j) = projection_(i, j);
  }
  rows_ = std::move(rows);
  projection_ = std::move(projection);
  ws_.count_host_bytes(8 * (capacity * capacity - capacity_ * capacity_));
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
  const Index recent = size_ - coupled_from_;
  const Table found = orthogonalize(product, recent);
  for (Index i = 0; i < width; ++i) {
    for (Index j = 0; j < size_; ++j) projection_(first + i, j) = found(i, j);
    for (Index j = 0; j < recent; ++j)
      projection_(first + i, coupled_from_ + j) += found(i, size_ + width + j);
  }
  stray_squares_ += sum_of_squares(found, 0, coupled_from_);
  if (coupled_from_ > 0) strayed_ += width;
  coupled_from_ = first;

  if (next_width() == block_) {
    normalize_next(found);
  } else {
    complete_basis(ws_, problem_.random, rows_.rows(0, c_.order), size_);
    coupled_from_ = 0;
  }
}

double KrylovBasis::product_error() const {
  return strayed_ > 0 ? std::sqrt(stray_squares_ / to_double(strayed_)) : HUGE_VAL;
}

Table KrylovBasis::orthogonalize(MutableView block, Index recent) {
  const Buffer found = ws_.allocate(c_.type, block.rows, size_ + block.rows + recent);
  const auto part = [&](Index first, Index count) { return found.view().col_range(first, count); };
  project_out(ws_, rows_.rows(size_ - recent, recent), block, part(size_ + block.rows, recent));
  project_out(ws_, rows_.rows(0, size_), block, part(0, size_));
  ws_.backend().gemm(1, block, block.transposed(), part(size_, block.rows), false);
  return download(ws_, found);
}

void KrylovBasis::normalize_next(Table found) {
  const MutableView next = rows_.rows(size_, block_);
  const Buffer spare = ws_.allocate(c_.type, block_, c_.order);
  for (int pass = 0;; ++pass) {
    require_few_passes(pass);
    Table factor = cholesky(found, size_);
    const Table inverse = lower_inverse(factor);
    // The factor by which a typical row's rounding errors grow, counting what the projection took.
    const double size = sum_of_squares(factor, 0, block_) + sum_of_squares(found, 0, size_);
    const double condition =
        std::sqrt(size * sum_of_squares(inverse, 0, block_)) / to_double(block_);
    if (condition <= kCholeskyCondition) {
      ws_.backend().convert({next}, spare);
      ws_.backend().gemm(1, upload(ws_, inverse.view(), c_.type), spare, next, false);
    } else {
      // The product had fewer new directions than rows. Noise at the level of rounding makes sure
      // that something remains of each row, and that continues the basis.
      factor = factor_rows(ws_, next);
      fill_random(ws_, problem_.random, spare);
      Table sizes(block_, block_);
      for (Index i = 0; i < block_; ++i) sizes(i, i) = epsilon_of(c_.type) / 2;
      ws_.backend().gemm(1, upload(ws_, sizes.view(), c_.type), spare, next, true);
    }
    coupling_ = pass == 0 ? factor : lower_product(coupling_, factor);
    if (condition <= kOnePassCondition) return;
    found = orthogonalize(next, 0);
  }
}

void KrylovBasis::restart(const RitzPairs& pairs) {
  const Index kept = std::ssize(pairs.values);
  const Buffer next = ws_.copy(rows_.rows(size_, next_width()), c_.type);
  ws_.backend().convert({ritz_vectors(pairs, kept)}, rows_.rows(0, kept));
  ws_.backend().convert({next}, rows_.rows(kept, next.view().rows));
  std::fill_n(&projection_(0, 0), capacity_ * capacity_, 0.0);
  for (Index i = 0; i < kept; ++i) projection_(i, i) = pairs.values[i];
  size_ = kept;
  coupled_from_ = 0;
}

RitzPairs KrylovBasis::ritz_pairs(Index count) const {
  const MatrixView projection = projection_.view().row_range(0, size_).col_range(0, size_);
  return leading_pairs(ws_, projection, count);
}

std::vector<double> KrylovBasis::residuals(const RitzPairs& pairs) const {
  std::vector<double> norms(pairs.values.size());
  if (spans_everything()) return norms;
  const Table last = download(ws_, pairs.vectors.view().col_range(size_ - block_, block_));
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
  Buffer vectors = ws_.allocate(c_.type, count, c_.order);
  ws_.backend().gemm(1, upload(ws_, pairs.vectors.rows(0, count), c_.type), rows_.rows(0, size_),
                     vectors, false);
  return vectors;
}

}  // namespace gpupca::detail
