#include "core/pca/request.hpp"

#include "core/base/text.hpp"
#include "core/runtime/validation.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

Samples checked(Samples data, Preparation preparation) {
  if (data.source() == nullptr) require_valid_view(data.own(), "the data");
  require_shape(data.rows(), data.cols(), preparation);
  return data;
}

Preparation preparation_of(const FitOptions& options) {
  return options.standardize ? Preparation::standardize : Preparation::center;
}

}  // namespace

void require_shape(Index rows, Index cols, Preparation preparation) {
  const Index least = preparation == Preparation::none ? 1 : 2;
  if (rows < least) {
    throw InputError(text("the data needs at least ", least, least == 1 ? " sample" : " samples",
                          ", but has ", rows));
  }
  if (cols == 0) throw InputError("the data has no features");
}

Request::Request(Samples samples, Preparation steps, const SvdOptions& options,
                 std::optional<ElementType> result)
    : data(checked(std::move(samples), steps)),
      preparation(steps),
      solver(options.solver),
      seed(options.seed),
      contract(result.value_or(result_type_of(data.type())), options.tolerance),
      selection(options.components, data.rows(), data.cols(), steps != Preparation::none) {}

Request::Request(Samples samples, const FitOptions& options, std::optional<ElementType> result)
    : Request(std::move(samples), preparation_of(options),
              {options.components, options.solver, options.tolerance, options.seed}, result) {}

Request::Request(const Summary& summed, const FitOptions& options, ElementType result)
    : data(summed.triangle.view().transposed()),
      summary(&summed),
      preparation(preparation_of(options)),
      solver(Solver::automatic),
      seed(options.seed),
      contract(result, options.tolerance),
      selection(options.components, summed.n_samples, data.cols(), true) {
  require_shape(summed.n_samples, data.cols(), preparation);
}

Workload Request::workload() const {
  const RowSource* source = data.source();
  return {.samples = data.rows(),
          .features = data.cols(),
          .count = selection.expected_count(),
          .count_is_known = selection.fixed_count().has_value(),
          .is_tight = contract.is_tight(),
          .needs_all_values = selection.needs_all_values(),
          .input = data.type(),
          .samples_contiguous = has_contiguous_rows(data.own()),
          .features_contiguous = has_contiguous_rows(data.own().transposed()),
          .holds_bytes = data.type() == ElementType::uint8,
          .standardized = preparation == Preparation::standardize,
          .allows_rounded_vectors = contract.allows_rounded_vectors(),
          .read_rate = source != nullptr ? source->bytes_per_second : HUGE_VAL,
          .square_is_given =
              summary != nullptr && summary_form(contract.result_type()) == Form::scatter};
}

Constraints Request::constraints() const {
  const bool wide = result_type_of(data.type()) == ElementType::float64;
  return {solver, wide ? ElementType::float64 : contract.result_type()};
}

}  // namespace gpupca::detail
