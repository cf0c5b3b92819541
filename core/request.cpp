#include "core/request.hpp"

#include "core/input_checks.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

MatrixView checked(MatrixView data, Preparation preparation) {
  require_valid_view(data, "the data");
  const Index least = preparation == Preparation::none ? 1 : 2;
  if (data.rows < least) {
    throw InputError(text("the data needs at least ", least, least == 1 ? " sample" : " samples",
                          ", but has ", data.rows));
  }
  if (data.cols == 0) throw InputError("the data has no features");
  return data;
}

}  // namespace

Request::Request(MatrixView view, Preparation steps, const SvdOptions& options)
    : data(checked(view, steps)),
      preparation(steps),
      solver(options.solver),
      seed(options.seed),
      contract(result_type_of(view.type), options.tolerance),
      selection(options.components, view.rows, view.cols, steps != Preparation::none) {}

Workload Request::workload() const {
  return {.samples = data.rows,
          .features = data.cols,
          .count = selection.expected_count(),
          .count_is_known = selection.fixed_count().has_value(),
          .needs_all_values = selection.needs_all_values(),
          .input = data.type,
          .samples_contiguous = has_contiguous_rows(data),
          .features_contiguous = has_contiguous_rows(data.transposed()),
          .holds_bytes = data.type == ElementType::uint8,
          .standardized = preparation == Preparation::standardize,
          .allows_rounded_vectors = contract.allows_rounded_vectors()};
}

}  // namespace gpupca
