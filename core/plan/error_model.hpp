#pragma once

#include "core/data/column_statistics.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// Bounds the rounding errors of one attempt, and judges its eigenpairs by the contract. Values are
/// eigenvalues of A' A, and `top` is the largest. The factors are in fitted.hpp.
struct ErrorModel {
  const Contract& contract;
  const ColumnStatistics& columns;
  Method method;
  double largest_diagonal = 0;  ///< of the cross-product matrix, if the method forms one
  double excess = 0;            ///< as in CrossProduct
  double off_grid = 0;          ///< the same
  Index nearly_null = 0;        ///< the eigenvalues that are, or may be, next to 0

  /// The most that an eigenvalue may be off, had the work been done in `precision`. The eigensolver
  /// adds a multiple of the largest eigenvalue, and the sums one of the largest diagonal entry.
  [[nodiscard]] double bound(double top, ElementType precision) const;
  /// Whether the contract tolerates that error in the smallest value that the result depends on.
  [[nodiscard]] bool tolerates(const Eigenpairs& pairs, ElementType precision) const {
    return contract.tolerates(bound(pairs.values[0], precision), pairs.smallest_used,
                              pairs.values[0]);
  }
  /// The same for the error that Lanczos has measured in a product with rounded operands.
  [[nodiscard]] bool tolerates_rounding(const Eigenpairs& pairs, Index rank) const;
  /// The same for every pair, if the data was rounded at random.
  [[nodiscard]] bool tolerates_rounded_data(const Eigenpairs& pairs) const;
  /// The same for what moving the data to its grid has changed.
  [[nodiscard]] bool tolerates_grid(const Eigenpairs& pairs) const;
  /// Whether the span of float32 vectors is good enough for Rayleigh-Ritz from the data to meet the
  /// contract.
  [[nodiscard]] bool allows_refinement(const Eigenpairs& pairs) const;
  /// Report::max_residual, for the pairs' `values` with zeros beyond the rank.
  [[nodiscard]] double max_residual(const Eigenpairs& pairs,
                                    const std::vector<double>& values) const;
};

/// The most that randomly rounded data moves a singular value of a matrix of this order, in
/// standard deviations of one entry's error. It takes a cluster of equal values to come near that.
inline double clustered_error(Index order) { return 4 + std::sqrt(2 * to_double(order)); }

/// Workload::rounding, if the smallest wanted eigenvalue is `smallest`.
Workload::Rounding allowed_rounding(const Contract& contract, const ColumnStatistics& columns,
                                    double smallest);

}  // namespace gpupca::detail
