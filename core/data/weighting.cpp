#include "core/data/weighting.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"

namespace gpupca::detail {

WeightSums checked_weights(std::span<const double> weights, Index rows, Index first_row) {
  if (std::ssize(weights) != rows)
    throw InputError(text("there are ", weights.size(), " weights for ", rows, " rows"));
  WeightSums sums;
  for (Index i = 0; i < rows; ++i) {
    const double weight = weights[i];
    if (!(weight >= 0 && std::isfinite(weight))) {
      throw InputError(text("the weight of row ", first_row + i, " (counting from 0) is ", weight,
                            "; a weight must be finite and not negative"));
    }
    sums.counted += weight > 0 ? 1 : 0;
    sums.total += weight;
    sums.are_integers = sums.are_integers && weight == std::floor(weight);
  }
  if (!std::isfinite(2 * sums.total))
    throw InputError("the sum of the weights is beyond float64; rescale them");
  // The spread is twice the sum of w_i w_j / total over the pairs i < j, in which nothing cancels.
  double before = 0;
  for (Index i = 0; i < rows && sums.total > 0; ++i) {
    sums.spread += 2 * weights[i] * (before / sums.total);
    before += weights[i];
  }
  sums.spread = std::min(sums.spread, sums.total);
  return sums;
}

Weighting::Weighting(const Collectives& ranks, std::span<const double> own, Index first_row,
                     Index own_rows, Index rows)
    : sums(checked_weights(own, own_rows, first_row)), roots(own.begin(), own.end()) {
  if (!ranks.is_alone()) {
    Table all(1, rows);
    if (!own.empty()) std::ranges::copy(own, &all(0, first_row));
    ranks.sum(all);
    roots = all.row(0);
    sums = checked_weights(roots, rows);
  }
  if (sums.counted == 0) return;
  const double total = sums.total;
  const double counted = to_double(sums.counted);
  for (double& root : roots) root = std::sqrt(root / total * counted);
}

}  // namespace gpupca::detail
