#include "core/pca/request.hpp"

#include "core/base/text.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca::detail {
namespace {

void require_enough_weight(const WeightSums& sums) {
  if (sums.samples() < 2 || !(sums.divisor() > 0))
    throw InputError(
        text("the data needs at least 2 samples whose weight is not zero, but has ", sums.counted));
}

Samples checked(Samples data, Preparation preparation) {
  if (data.is_in_own_view()) require_valid_view(data.own(), "the data");
  require_shape(data.rows(), data.cols(), preparation == Preparation::none ? 1 : 2);
  if (data.weighting() != nullptr) require_enough_weight(data.weight_sums());
  return data;
}

Preparation preparation_of(const FitOptions& options) {
  if (!options.center && options.standardize)
    throw InputError("a fit that does not center cannot standardize");
  if (!options.center && options.components.rule == Components::Rule::mle)
    throw InputError("mle applies to a PCA, not to an SVD without centering");
  if (options.ddof != 0 && options.ddof != 1)
    throw InputError(text("ddof must be 0 or 1, not ", options.ddof));
  if (!options.center) return Preparation::none;
  return options.standardize ? Preparation::standardize : Preparation::center;
}

}  // namespace

Request::Request(Samples samples, Preparation steps, const FitOptions& options,
                 std::optional<ElementType> result)
    : data(checked(std::move(samples), steps)),
      preparation(steps),
      options(options),
      contract(result.value_or(result_type_of(data.type())), options.tolerance),
      selection(options.components, data.weight_sums().samples(), data.cols(),
                steps != Preparation::none, data.weight_sums().counted) {
  if (options.missing != Missing::error)
    throw InputError("this kind of fit takes no missing values");
  if (!options.weights.empty() && data.weighting() == nullptr)
    throw InputError("this kind of fit takes no weights in its options");
}

Request::Request(Samples samples, const FitOptions& options, std::optional<ElementType> result)
    : Request(std::move(samples), preparation_of(options), options, result) {
  require_shape(data.rows(), data.cols(), 2);
}

Request::Request(const Summary& summed, const FitOptions& options, ElementType result)
    : data(summed.triangle.view().transposed()),
      summary(&summed),
      preparation(preparation_of(options)),
      options(options),
      contract(result, options.tolerance),
      selection(options.components, summed.weight_sums().samples(), data.cols(), true,
                summed.n_samples) {
  if (summed.weights) require_enough_weight(*summed.weights);
  require_shape(summed.weight_sums().samples(), data.cols(), 2);
}

DataProfile Request::profile() const {
  DataProfile profile = data.profile();
  profile.standardized = preparation == Preparation::standardize;
  profile.has_rows = summary == nullptr || holds_factor(contract.result_type());
  return profile;
}

Workload Request::workload(const DataProfile& profile) const {
  return {profile, selection.expected_count(), selection.fixed_count().has_value(),
          contract.is_tight(), selection.needs_all_values()};
}

Constraints Request::constraints() const {
  return {options.solver, result_type_of(data.type(), contract.result_type()),
          contract.allows_rounded_vectors()};
}

}  // namespace gpupca::detail
