#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "gpupca/export.hpp"
#include "gpupca/missing.hpp"
#include "gpupca/view.hpp"

namespace gpupca {

enum class Solver { automatic, covariance, gram, lanczos, svd, randomized };
enum class Whitening { none, pca, zca };

/// The names that the command and model files use: the enumerator's, but "auto" for automatic.
GPUPCA_API std::string_view name_of(Solver solver);
GPUPCA_API std::string_view name_of(Whitening whitening);

/// How many components to keep. An integer converts to a count.
struct Components {
  enum class Rule { all, count, fraction, mle, intrinsic };

  /// All min(samples, features) components.
  Components() = default;
  template <std::integral Integer>
  Components(Integer k) : rule(Rule::count), count(static_cast<Index>(k)) {}

  static Components all() { return {}; }
  /// This many, or all if the data has fewer.
  static Components at_most(Index k) {
    Components limited(k);
    limited.is_limit = true;
    return limited;
  }
  /// The fewest that explain more than this fraction of the variance, between 0 and 1.
  static Components variance(double share) { return {Rule::fraction, share}; }
  /// Minka's estimate. It needs at least as many samples as features.
  static Components mle() { return {Rule::mle, 0}; }
  /// intrinsic_dimension, rounded. It needs all the samples in one view.
  static Components intrinsic() { return {Rule::intrinsic, 0}; }

  Rule rule = Rule::all;
  Index count = 0;
  double fraction = 0;
  bool is_limit = false;  ///< the count may be more than the data has

 private:
  Components(Rule by, double share) : rule(by), fraction(share) {}
};

struct FitOptions {
  Components components = {};
  Solver solver = Solver::automatic;
  Whitening whiten = Whitening::none;
  /// Divide each feature by its standard deviation (see `ddof`); constant features stay as they
  /// are.
  bool standardize = false;
  /// The largest |C v - s^2 v| / s^2 to accept. Unset: 1e-3 for float32 results, 1e-7 for float64.
  std::optional<double> tolerance = {};
  /// Seeds the starting vectors of the iterative solvers.
  std::uint64_t seed = 0;
  /// Without centering, the model is the data's truncated SVD: its mean is 0, and its variances are
  /// the squared singular values over n - 1.
  bool center = true;
  /// A weight for each of this rank's rows, or none. Integers stand for repeated rows. Other
  /// weights are relative: variances then divide by sum(w) - sum(w^2) / sum(w). The memory is the
  /// caller's.
  std::span<const double> weights = {};
  /// What to do about NaN in dense data.
  Missing missing = Missing::error;
  /// The deviations of `standardize` have the divisor n - ddof: 0 as in scikit-learn, or 1 as in R
  /// and MATLAB.
  int ddof = 0;
};

/// The options of truncated_svd, which mean what they do in FitOptions.
struct SvdOptions {
  Components components = {};
  Solver solver = Solver::automatic;
  std::optional<double> tolerance = {};
  std::uint64_t seed = 0;
};

}  // namespace gpupca
