#pragma once

#include <vector>

#include "core/eigen/eigensolvers.hpp"
#include "core/eigen/ritz.hpp"

namespace gpupca::detail {

/// Orthonormal rows Q with Q C = T Q + E L N: T is the projection of C, N is the next block, and E
/// picks the last block of Q, the only one whose product leaves Q's span.
class KrylovBasis {
 public:
  KrylovBasis(EigenProblem& problem, const Operator& c, Index block, Index capacity,
              MatrixView start);
  KrylovBasis(const KrylovBasis&) = delete;
  KrylovBasis& operator=(const KrylovBasis&) = delete;
  ~KrylovBasis() { ws_.count_host_bytes(-8 * capacity_ * capacity_); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index capacity() const { return capacity_; }
  [[nodiscard]] bool is_full() const { return size_ + next_width() > capacity_; }
  [[nodiscard]] bool spans_everything() const { return size_ == c_.order; }
  /// False just before the last, narrower block, where L is not known.
  [[nodiscard]] bool knows_residuals() const {
    return spans_everything() || next_width() == block_;
  }

  /// The length of one product's error, as its parts along rows that it should not reach show.
  [[nodiscard]] double product_error() const;

  /// Adds the next block.
  void extend();
  void reserve(Index capacity);
  /// Shrinks the basis to these Ritz vectors, which keeps the form above.
  void restart(const RitzPairs& pairs);

  /// The leading eigenpairs of T.
  [[nodiscard]] RitzPairs ritz_pairs(Index count) const;
  /// |v C - value v| for each Ritz vector v, at no cost in products.
  [[nodiscard]] std::vector<double> residuals(const RitzPairs& pairs) const;
  [[nodiscard]] Buffer ritz_vectors(const RitzPairs& pairs, Index count) const;

 private:
  [[nodiscard]] Index next_width() const { return std::min(block_, c_.order - size_); }
  /// Projects out the last `recent` rows of Q, then all. Returns, side by side and in one download:
  /// the overlaps with all, the block's products with itself, and the overlaps with the recent.
  Table orthogonalize(MutableView block, Index recent);
  void normalize_next(Table found);

  EigenProblem& problem_;
  Workspace& ws_;
  const Operator& c_;
  Index block_;
  Index capacity_ = 0;
  Index size_ = 0;
  Index coupled_from_ = 0;    // the first row of Q on which the next product has more than noise
  double stray_squares_ = 0;  // of the parts along the rows before that
  Index strayed_ = 0;         // the products summed there
  Buffer rows_;               // Q, then N
  Table projection_;          // T's lower triangle
  Table coupling_;            // L
};

}  // namespace gpupca::detail
