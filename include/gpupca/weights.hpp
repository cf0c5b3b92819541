#pragma once

#include "gpupca/view.hpp"

namespace gpupca {

/// All that a variance needs to know of some samples' weights.
struct WeightSums {
  Index counted = 0;  ///< the samples whose weight is not 0
  double total = 0;
  double spread = 0;  ///< sum(w) - sum(w^2) / sum(w)
  bool are_integers = true;

  static WeightSums of_ones(Index count) {
    const auto n = static_cast<double>(count);
    return {count, n, count > 0 ? n - 1 : 0};
  }

  /// No term is negative, so nothing cancels when one weight dwarfs the others.
  void add(const WeightSums& other) {
    if (other.counted == 0) return;
    const double sum = total + other.total;
    spread = spread * (total / sum) + (other.spread + 2 * total) * (other.total / sum);
    total = sum;
    counted += other.counted;
    are_integers = are_integers && other.are_integers;
  }

  /// What the weighted sums of squares are divided by. Integers stand for repeated rows.
  [[nodiscard]] double divisor() const { return are_integers ? total - 1 : spread; }
  /// A model's n_samples.
  [[nodiscard]] Index samples() const {
    return are_integers && total < 0x1p53 ? static_cast<Index>(total) : counted;
  }
};

}  // namespace gpupca
