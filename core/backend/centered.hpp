#pragma once

#include "gpupca/view.hpp"

namespace gpupca::detail {

/// A matrix that is never stored: ((raw - shift) - rest) * scale, with terms for each feature.
/// Two terms carry a mean that dwarfs the spread: subtracting `shift` is exact, and `rest` is
/// small. Weighted samples are also multiplied by their roots.
struct Centered {
  static constexpr Index kShift = 0;
  static constexpr Index kRest = 1;
  static constexpr Index kScale = 2;
  static constexpr Index kTerms = 3;

  MatrixView raw;
  MatrixView terms = {};  ///< kTerms x features with contiguous rows, or empty for raw as it is
  bool features_are_rows = false;
  /// The square root of each sample's weight, as one row of float64; or empty. It needs terms.
  MatrixView roots = {};

  [[nodiscard]] Index rows() const { return raw.rows; }
  [[nodiscard]] Index cols() const { return raw.cols; }

  [[nodiscard]] Centered transposed() const {
    return {raw.transposed(), terms, !features_are_rows, roots};
  }

  [[nodiscard]] Centered row_range(Index first, Index count) const {
    const bool cut = features_are_rows && !terms.empty();
    return {raw.row_range(first, count), cut ? terms.col_range(first, count) : terms,
            features_are_rows,
            features_are_rows || roots.empty() ? roots : roots.col_range(first, count)};
  }

  [[nodiscard]] Centered with_terms(MatrixView others) const {
    return {raw, others, features_are_rows, roots};
  }

  [[nodiscard]] Centered col_range(Index first, Index count) const {
    return transposed().row_range(first, count).transposed();
  }
};

}  // namespace gpupca::detail
