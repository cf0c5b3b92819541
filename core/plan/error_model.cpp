#include "core/plan/error_model.hpp"

namespace gpupca::detail {

// Rounded data is A + E, where E has independent entries with mean 0 and, by Hoeffding's lemma, no
// more spread than Gaussians of deviation d = step / 2. For singular vectors u and v, each u' E v
// is then such a Gaussian too. Four deviations stand for its largest value.
namespace {

/// What E adds to the residual of an eigenpair: |A' E v| + s |E' u|.
double rounding_residual(const ColumnStatistics& columns, double step, double value, double top) {
  const double order = to_double(std::ssize(columns.shift));
  return step / 2 *
         (std::sqrt(columns.total) + 4 * std::sqrt(top) +
          std::sqrt(value) * (std::sqrt(order) + 4));
}

}  // namespace

Workload::Rounding allowed_rounding(const Contract& contract, const ColumnStatistics& columns,
                                    double smallest) {
  const double per_step = contract.relative_residual(
      smallest, rounding_residual(columns, 1, smallest, smallest), smallest);
  return {std::sqrt(columns.largest_feature / to_double(columns.samples)),
          contract.value_tolerance(smallest, smallest), contract.tolerance() / 2 / per_step};
}

// By Weyl's inequality, no singular value moves by more than the norm of the change.
bool ErrorModel::tolerates_grid(const Eigenpairs& pairs) const {
  const double top = pairs.values[0];
  return off_grid <= contract.value_tolerance(pairs.smallest_used, top) / 2 &&
         contract.relative_residual(pairs.smallest_used, 2 * off_grid * std::sqrt(top), top) <=
             contract.tolerance() / 4;
}

// To first order, a singular value moves by u' E v. To second order, each other value at the
// distance g pushes it by d^2 / (2 g). Those that were not computed are all taken to be at the next
// one.
bool ErrorModel::tolerates_rounded_data(const Eigenpairs& pairs) const {
  const std::vector<double>& values = pairs.values;
  const Index order = std::ssize(columns.shift);
  const double step = method.product.step;
  const double d = step / 2;
  const double top = values[0];
  std::vector<double> singular(values.size());
  std::ranges::transform(values, singular.begin(), [](double value) { return std::sqrt(value); });
  const double next = std::sqrt(std::min(pairs.next_value, values.back()));
  const auto push = [d](double gap) { return d / std::max(2 * std::abs(gap), d); };
  for (std::size_t i = 0; i < values.size(); ++i) {
    double deviations = 4 + to_double(order - std::ssize(values)) * push(singular[i] - next);
    for (std::size_t j = 0; j < values.size(); ++j)
      deviations += j == i ? 0 : push(singular[i] - singular[j]);
    const double error = 2 * singular[i] * d * std::min(deviations, clustered_error(order));
    const double residual = pairs.residuals[i] + rounding_residual(columns, step, values[i], top);
    if (!contract.tolerates(error + bound(top, ElementType::float32), values[i], top) ||
        contract.relative_residual(values[i], residual, top) > 0.75 * contract.tolerance())
      return false;
  }
  return true;
}

double ErrorModel::bound(double top, ElementType precision) const {
  const double sums =
      !method.forms_cross_product()    ? fitted::kImplicitError * columns.largest_feature
      : method.product.kind.is_exact() ? 0
                                       : fitted::kCrossProductError * largest_diagonal + excess;
  const double solver = method.dense_precision == ElementType::float32
                            ? fitted::dense_float32_error(nearly_null)
                            : fitted::eigensolver_error(precision);
  return epsilon_of(precision) * (solver * top + sums);
}

// The error of a product with rounded vectors adds to each residual in full. It spreads over `rank`
// directions, so each eigenvalue gets 1 / sqrt(rank) of it.
bool ErrorModel::tolerates_rounding(const Eigenpairs& pairs, Index rank) const {
  const double error = 2 * pairs.product_error;
  const double top = pairs.values[0];
  return contract.relative_residual(pairs.smallest_used, error, top) <= contract.tolerance() / 2 &&
         contract.tolerates(error / std::sqrt(to_double(rank)), pairs.smallest_used, top);
}

// Rounding adds to the residuals, and so enters refined values only by its square over the gap.
// Those need none of the tolerance that Contract::converged leaves for rounding, hence the factor
// of 0.75.
bool ErrorModel::allows_refinement(const Eigenpairs& pairs) const {
  const double top = pairs.values[0];
  const double error = bound(top, ElementType::float32);
  for (Index i = 0; i < std::ssize(pairs.values); ++i) {
    const double gap = pairs.values[i] - pairs.next_value - 2 * error;
    if (!(gap > 0 &&
          contract.converged(pairs.values[i], 0.75 * (pairs.residuals[i] + error), gap, top)))
      return false;
  }
  return true;
}

// A solver measures residuals against its own rounded operator. This adds what that operator may be
// off, and what rounding the components to the results' type adds.
double ErrorModel::max_residual(const Eigenpairs& pairs, const std::vector<double>& values) const {
  const ProductKind& kind = method.product.kind;
  const double top = values[0];
  const double unseen = bound(top, method.product.precision) + 2 * off_grid * std::sqrt(top) +
                        fitted::kOutputResidual * epsilon_of(contract.result_type()) * top +
                        (kind.rounds_vectors() ? 2 * pairs.product_error : 0);
  // Rounded vectors and long float64 sums, such as a component's norm, err in proportion to a
  // value.
  const double length = to_double(columns.samples + std::ssize(columns.shift));
  const double relative = 4 * std::sqrt(length) * epsilon_of(ElementType::float64) +
                          (kind.rounds_vectors() ? 2 * kind.roundoff : 0);
  double largest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double seen = (i < pairs.residuals.size() ? pairs.residuals[i] : 0) +
                        rounding_residual(columns, method.product.step, values[i], top);
    largest = std::max(
        largest, contract.relative_residual(values[i], seen + unseen + relative * values[i], top));
  }
  return largest;
}

}  // namespace gpupca::detail
