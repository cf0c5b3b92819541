#pragma once

#include "core/eigen/krylov_basis.hpp"

namespace gpupca::detail {

/// Block Lanczos with full reorthogonalization and thick restarts (Wu and Simon, 2000). The caller
/// decides how far to extend the basis between tests of convergence, and when to give up.
class Lanczos {
 public:
  enum class State {
    running,
    converged,
    needs_wider_block,  ///< an eigenvalue may be repeated more often than this block can find it
    stalled,            ///< rounding errors keep the wanted pairs from converging
    exhausted,          ///< it has multiplied more vectors than forming C twice would take
  };

  /// The basis holds up to `capacity` vectors before it restarts. The first block is the rows of
  /// `start`, which may be fewer than `block` or none, and then random vectors.
  Lanczos(EigenProblem& problem, const Operator& c, Index block, Index capacity,
          MatrixView start = {})
      : problem_(problem),
        c_(c),
        block_(block),
        wanted_(problem.selection.expected_count()),
        basis_(problem, c, block, capacity, start) {}

  [[nodiscard]] Index multiplied() const { return multiplied_; }  ///< vectors, over all restarts
  [[nodiscard]] Index size() const { return basis_.size(); }
  /// The pairs that the selection keeps, as far as the Ritz values have shown.
  [[nodiscard]] Index wanted() const { return wanted_; }
  [[nodiscard]] Index converged() const { return converged_; }

  /// Adds at least one block, and more until `target` vectors have been multiplied or the basis is
  /// full. Progress is reported as a fraction of `expected` vectors.
  void extend_to(Index target, Index expected);
  /// All Ritz values, descending, without a test of convergence.
  [[nodiscard]] std::vector<double> ritz_values() const { return basis_.ritz_pairs(size()).values; }
  /// Computes the Ritz pairs and their residuals.
  State test_convergence();
  /// If the basis is full, it grows to `capacity`, or restarts if it has that already.
  void make_room(Index capacity);
  /// Call it once the state is `converged`.
  Eigenpairs result();

 private:
  [[nodiscard]] bool may_miss_multiplicity() const;
  [[nodiscard]] bool is_limited_by_rounding() const;

  EigenProblem& problem_;
  const Operator& c_;
  Index block_;
  Index wanted_;
  Index converged_ = 0;
  Index multiplied_ = 0;
  Index restarts_ = 0;
  KrylovBasis basis_;
  RitzPairs pairs_;
  std::vector<double> residuals_;
};

}  // namespace gpupca::detail
