#include "core/pca/request.hpp"

#include "core/runtime/validation.hpp"

namespace gpupca::detail {
namespace {

Samples checked(Samples data, Preparation preparation) {
  if (data.is_in_own_view()) require_valid_view(data.own(), "the data");
  require_shape(data.rows(), data.cols(), preparation == Preparation::none ? 1 : 2);
  return data;
}

Preparation preparation_of(const FitOptions& options) {
  if (!options.center && options.standardize)
    throw InputError("a fit that does not center cannot standardize");
  if (!options.center && options.components.rule == Components::Rule::mle)
    throw InputError("mle applies to a PCA, not to an SVD without centering");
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
      selection(options.components, data.rows(), data.cols(), steps != Preparation::none) {}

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
      selection(options.components, summed.n_samples, data.cols(), true) {
  require_shape(summed.n_samples, data.cols(), 2);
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
