#pragma once

#include <optional>
#include <span>

#include "gpupca/options.hpp"

namespace gpupca::detail {

/// Decides how many components to keep, from the eigenvalues known so far.
class Selection {
 public:
  /// Throws InputError if the rule cannot apply to data of this shape.
  /// `distinct` is the number of rows, if weights make them stand for more samples.
  Selection(Components rule, Index samples, Index features, bool centered,
            std::optional<Index> distinct = {});

  /// The sum of all eigenvalues, and the factor that turns one into a variance.
  void set_scale(double total, double variance_per_unit);

  [[nodiscard]] double total() const { return total_; }
  /// min(samples, features).
  [[nodiscard]] Index most() const { return most_; }
  /// The most eigenvalues above 0: centering takes one from the samples.
  [[nodiscard]] Index rank_limit() const { return rank_limit_; }
  /// The number to keep, if the eigenvalues have no say.
  [[nodiscard]] std::optional<Index> fixed_count() const;
  [[nodiscard]] bool needs_all_values() const;
  /// Leading eigenvalues whose sum is above this are all that is needed; it may be infinite.
  [[nodiscard]] double enough() const;
  /// The number of eigenpairs that a solver will probably have to find.
  [[nodiscard]] Index expected_count() const;
  /// The number of eigenpairs to find, at most rank_limit(), given the leading eigenvalues. More
  /// than there are of those is an estimate.
  [[nodiscard]] Index count(std::span<const double> values) const;
  /// How many of these leading eigenvalues have a say in the result: those kept, or all of them.
  [[nodiscard]] Index used(std::span<const double> values) const {
    return needs_all_values() ? rank_limit_ : count(values);
  }

 private:
  [[nodiscard]] Index predicted_count(std::span<const double> values) const;

  Components rule_;
  Index samples_;
  Index most_;
  Index rank_limit_;
  double total_ = 0;
  double variance_per_unit_ = 1;
};

/// Minka's choice of dimension (NIPS 2000) from all the variances, descending, of `samples`
/// samples.
Index minka_dimension(std::span<const double> variances, Index samples);

}  // namespace gpupca::detail
