#pragma once

#include <vector>

#include "core/base/arithmetic.hpp"
#include "core/base/table.hpp"
#include "gpupca/weights.hpp"

namespace gpupca::detail {

enum class Preparation { none, center, standardize };

/// What one pass over the data X tells. The solvers see A = ((X - shift) - rest) * factors, where
/// the vectors have an entry for each feature. Weighted rows are also multiplied by their weights'
/// roots.
struct ColumnStatistics {
  Preparation preparation = Preparation::center;
  Index samples = 0;
  double degrees_of_freedom = to_double(samples - 1);  ///< what a sum of squares is divided by
  double weight = to_double(samples);                  ///< of all samples together
  Index reported_samples = samples;                    ///< a model's n_samples
  /// The mean is shift + rest, which holds more digits than one number could; 0 without centering.
  std::vector<double> shift = {};
  std::vector<double> rest = {};
  std::vector<double> squares = {};  ///< the sum of squares about the mean, in the data's units
  std::vector<double> sums = {};     ///< the plain sum; exact if the data holds bytes
  bool holds_bytes = false;          ///< every entry is an integer from 0 to 255

  // set_scaling fills in the others.

  /// The standard deviation if standardizing and the feature is not constant, else 1.
  std::vector<double> deviation = {};
  /// The power of two that brings A's sum of squares near 1, so that no product overflows or
  /// underflows.
  double unit = 1;
  /// unit / deviation, or 0 for a standardized feature that varies only by rounding.
  std::vector<double> factors = {};
  double total = 0;            ///< the sum of A's squared entries
  double largest_feature = 0;  ///< the largest such sum in one column
  /// Whether a product may come first and the centering after it, at the cost of three bits.
  bool mean_is_small = false;
  bool suits_float32 = true;  ///< float32 can hold the factors

  /// For weights with these sums that have been scaled to add up to `scaled_total`.
  void set_weights(const WeightSums& sums, double scaled_total);
  /// Sets `rest` and `squares` from Backend::moments about `shift`, of data of this type. Returns
  /// false if that has cancelled too many digits.
  bool take_moments(const Table& moments, ElementType type);
  /// Whether it would spoil the result if some column's squares had vanished by underflow.
  [[nodiscard]] bool underflow_matters() const;
  /// Whether they may have, for a column whose differences were taken from `origin`.
  [[nodiscard]] bool may_have_underflowed(Index column, double origin) const;
  /// `from_float64` says that the entries may differ by rounding alone, as 0.3 and 0.1 + 0.2 do.
  void set_scaling(bool from_float64);
  /// The factor that turns an eigenvalue of A' A into a variance in the data's units.
  [[nodiscard]] double variance_per_unit() const { return 1 / squared(unit) / degrees_of_freedom; }
};

[[noreturn]] void refuse_underflow(Index column);

/// The power of two that brings a sum of squares near 1.
double unit_for(double squares);

}  // namespace gpupca::detail
