#include "core/data/summary_data.hpp"

#include <numeric>

#include "core/data/cross_product_sum.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {

std::vector<double> squares_of(const Summary& summary, bool is_factor) {
  std::vector<double> squares(summary.triangle.rows());
  for (Index j = 0; j < std::ssize(squares); ++j) {
    const double* row = summary.triangle.view().at<double>(j);
    squares[j] = is_factor ? std::inner_product(row, row + j + 1, row, 0.0) : std::max(row[j], 0.0);
  }
  return squares;
}

SummaryData::SummaryData(Workspace& ws, const Summary& summary, bool is_factor,
                         Preparation preparation)
    : DenseData(ws, Samples(summary.triangle.view().transposed()),
                {.preparation = preparation,
                 .samples = summary.n_samples,
                 .shift = summary.mean,
                 .rest = summary.mean_remainder,
                 .squares = squares_of(summary, is_factor)},
                Arrival()),
      is_factor_(is_factor) {
  if (is_factor) require_no_underflow(std::vector<double>(raw().cols()));
  columns_.set_weights(summary.weight_sums(), summary.weight_sums().total);
  columns_.set_scaling(is_factor);
  columns_.mean_is_small = true;  // it has been taken out of the rows
}

DataProfile SummaryData::profile() const {
  DataProfile profile = DenseData::profile();
  profile.has_rows = is_factor_;
  return profile;
}

CrossProduct SummaryData::cross_product(const ProductSpec& spec) {
  if (is_factor_) return DenseData::cross_product(spec);
  Table terms(kW + 1, raw().cols());
  std::ranges::copy(columns_.factors, &terms(kW, 0));
  return {center_sum(ws_, upload(ws_, raw().own().transposed(), ElementType::float64), terms,
                     spec.precision),
          spec};
}

Table SummaryData::host_terms(ElementType /*type*/) const {
  return scaling_terms(columns_.factors);
}

}  // namespace gpupca::detail
