#include "core/eigen/selection.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/backend/fitted.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {

using Rule = Components::Rule;

Selection::Selection(Components rule, Index samples, Index features, bool centered,
                     std::optional<Index> distinct)
    : rule_(rule),
      samples_(samples),
      most_(std::min(samples, features)),
      rank_limit_(std::min(distinct.value_or(samples) - (centered ? 1 : 0), features)) {
  if (rule.is_limit) rule_.count = std::min(rule.count, most_);
  if (rule.rule == Rule::count && (rule.count < 0 || rule_.count > most_)) {
    throw InputError(text("cannot find ", rule.count, " components: ", samples, " samples of ",
                          features, " features have from 0 to ", most_));
  }
  if (rule.rule == Rule::fraction && !(rule.fraction > 0 && rule.fraction < 1)) {
    throw InputError(text("a fraction of variance must lie between 0 and 1, not ", rule.fraction));
  }
  if (rule.rule == Rule::intrinsic)
    throw InputError(
        "the intrinsic dimension is only for a PCA of one dense matrix that is all in memory");
  if (rule.rule == Rule::mle && samples < features) {
    throw InputError(text("mle needs at least as many samples as features, not ", samples,
                          " samples of ", features));
  }
}

void Selection::set_scale(double total, double variance_per_unit) {
  total_ = total;
  variance_per_unit_ = variance_per_unit;
}

std::optional<Index> Selection::fixed_count() const {
  if (rule_.rule == Rule::all) return most_;
  if (rule_.rule == Rule::count) return rule_.count;
  return std::nullopt;
}

bool Selection::needs_all_values() const {
  return rule_.rule == Rule::mle || expected_count() == rank_limit_;
}

double Selection::enough() const {
  // A share that equals the fraction but for rounding is not above it.
  return rule_.rule == Rule::fraction ? rule_.fraction * total_ * (1 + 1e-14) : HUGE_VAL;
}

Index Selection::expected_count() const {
  if (rule_.rule == Rule::fraction) {
    const double guess = std::min(fitted::components_for(rule_.fraction),
                                  rule_.fraction * to_double(rank_limit_) / 2);
    return static_cast<Index>(std::ceil(guess));
  }
  return std::min(rank_limit_, fixed_count().value_or(most_));
}

Index Selection::count(std::span<const double> values) const {
  if (fixed_count()) return expected_count();
  const Index known = std::ssize(values);
  if (rule_.rule == Rule::mle) {
    if (known < rank_limit_) return rank_limit_;
    std::vector<double> variances(most_);
    for (Index i = 0; i < rank_limit_; ++i) variances[i] = values[i] * variance_per_unit_;
    return minka_dimension(variances, samples_);
  }
  double missing = enough();
  for (Index i = 0; i < std::min(known, rank_limit_); ++i) {
    missing -= values[i];
    if (missing < 0) return i + 1;
  }
  return std::min(std::max(known + 1, predicted_count(values)), rank_limit_);
}

// Of an iteration's values, only the first m, a third, are near the truth. Those after them are
// taken to fall as l_m (i / m)^-decay: as the last ones did, or more slowly if the total needs
// that.
Index Selection::predicted_count(std::span<const double> values) const {
  const Index m = std::ssize(values) / 3;
  if (m < 2 || m >= rank_limit_ || !(values[m - 1] > 0)) return 0;
  const double head = std::accumulate(values.begin(), values.begin() + m, 0.0);
  const auto sum_to = [&](Index count, double decay) {
    const auto integral = [&](Index to) {
      return std::pow((to_double(to) + 0.5) / to_double(m), 1 - decay);
    };
    return head + values[m - 1] * to_double(m) * (integral(count) - integral(m)) / (1 - decay);
  };
  double decay =
      std::log(values[m / 2 - 1] / values[m - 1]) / std::log(to_double(m) / to_double(m / 2));
  decay = std::min(decay, 64.0);  // the quotient may overflow
  while (decay > 0.01 && !(sum_to(rank_limit_, decay) >= total_)) decay *= 0.98;
  Index count = m;
  while (count < rank_limit_ && sum_to(count, decay) < enough()) count += 1 + count / 50;
  return count;
}

// The Laplace approximation to the evidence, equation 30 of the paper. Its sums over pairs grow by
// one row from each rank to the next, so all ranks together take O(p^2).
Index minka_dimension(std::span<const double> variances, Index samples) {
  constexpr double kNegligible = 1e-15;  // scikit-learn's floor
  const Index p = std::ssize(variances);
  const double n = to_double(samples);
  std::vector<double> tail(p + 1);
  for (Index i = p; i-- > 0;) tail[i] = tail[i + 1] + variances[i];

  Index best = 1;
  double best_evidence = -std::numeric_limits<double>::infinity();
  double prior = 0;     // log p(U)
  double log_kept = 0;  // of the product of the variances kept
  double hessian = 0;   // log |A_z|, but for the terms that hold the noise variance
  for (Index k = 1; k < p && variances[k - 1] >= kNegligible; ++k) {
    const double added = variances[k - 1];
    const double half_dimension = to_double(p - k + 1) / 2;
    int sign = 0;
    prior += lgamma_r(half_dimension, &sign) - half_dimension * std::log(std::numbers::pi) -
             std::numbers::ln2;
    log_kept += std::log(added);
    for (Index j = k; j < p; ++j) hessian += std::log(added - variances[j]);
    for (Index i = 0; i + 1 < k; ++i) hessian += std::log(1 / added - 1 / variances[i]);

    const double noise = std::max(kNegligible, tail[k] / to_double(p - k));
    double noise_terms = 0;
    for (Index i = 0; i < k; ++i) noise_terms += std::log(1 / noise - 1 / variances[i]);
    const double pairs = to_double(p * k) - to_double(k * (k + 1)) / 2;
    const double evidence =
        prior - n / 2 * (log_kept + to_double(p - k) * std::log(noise)) +
        (pairs + to_double(k)) / 2 * (std::log(2 * std::numbers::pi) - std::log(n)) -
        (hessian + to_double(p - k) * noise_terms) / 2;
    if (std::isfinite(evidence) && evidence > best_evidence) {
      best = k;
      best_evidence = evidence;
    }
  }
  return best;
}

}  // namespace gpupca::detail
