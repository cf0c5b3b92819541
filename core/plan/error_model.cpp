#include "core/plan/error_model.hpp"

namespace gpupca::detail {

double ErrorModel::bound(double top, ElementType precision) const {
  const double sums =
      !method.forms_cross_product()    ? fitted::kImplicitError * columns.largest_feature
      : method.product.kind.is_exact() ? 0
                                       : fitted::kCrossProductError * largest_diagonal + excess;
  return epsilon_of(precision) * (fitted::eigensolver_error(precision) * top + sums);
}

// The error passes into each residual in full, and into each value by its share of `rank`
// directions.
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
  const double unseen = bound(top, method.product.precision) +
                        fitted::kOutputResidual * epsilon_of(contract.result_type()) * top +
                        (kind.is_rounded() ? 2 * pairs.product_error : 0);
  // Rounded vectors and long float64 sums, such as a component's norm, err in proportion to a
  // value.
  const double length = to_double(columns.samples + std::ssize(columns.shift));
  const double relative = 4 * std::sqrt(length) * epsilon_of(ElementType::float64) +
                          (kind.is_rounded() ? 2 * kind.roundoff : 0);
  double largest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double seen = i < pairs.residuals.size() ? pairs.residuals[i] : 0;
    largest = std::max(
        largest, contract.relative_residual(values[i], seen + unseen + relative * values[i], top));
  }
  return largest;
}

}  // namespace gpupca::detail
