// For bytes the backend gives S = B' B for B = bytes - 128, exactly. Centering it would cancel
// badly in floating point, so the correction is split: whole numbers, which float64 subtracts
// without error, and then what remains, which is no larger than the result.

#include "core/data/cross_product.hpp"

#include <cmath>

#include "core/data/cross_product_sum.hpp"
#include "core/data/products.hpp"

namespace gpupca::detail {
namespace {

// The rows of Backend::update_square's terms.
constexpr Index kU = 0;
constexpr Index kV = 1;
constexpr Index kF = 2;
constexpr Index kG = 3;
constexpr Index kW = 4;

/// With B's column sums s = n c + d for whole c (or c = -128 and no fraction, without centering):
/// S - s s' / n = S - n c c' - c d' - d c' - d d' / n.
Table covariance_terms(const Dataset& data) {
  const double n = to_double(data.samples());
  const bool centering = data.preparation() != Preparation::none;
  Table terms(kW + 1, data.features());
  for (Index j = 0; j < data.features(); ++j) {
    const double sum = data.sums()[j] - 128 * n;
    const double c = centering ? std::round(sum / n) : -128;
    const double d = sum - n * c;
    terms(kU, j) = c;
    terms(kV, j) = n * c / 2 + d;
    terms(kF, j) = centering ? d / (2 * n) : 0;
    terms(kG, j) = d;
    terms(kW, j) = data.factors()[j];
  }
  return terms;
}

/// With the mean of B's rows c + f for whole c, and y = B - c:
/// (y_i - f) . (y_j - f) = S_ij - (B_i . c - c . c / 2) - (y_i . f - f . f / 2) - the same for j.
Table gram_terms(Workspace& ws, const Dataset& data) {
  const double n = to_double(data.samples());
  const Index p = data.features();
  Table weights(2, p);  // c, and n f, which is whole too
  double c_sum = 0;
  double c_squares = 0;
  double f_offset = 0;  // (128 + c) . n f
  double f_squares = 0;
  for (Index j = 0; j < p; ++j) {
    const double sum = data.preparation() == Preparation::none ? 0 : data.sums()[j];
    const double whole = std::round(sum / n);
    weights(0, j) = whole - 128;
    weights(1, j) = sum - n * whole;
    c_sum += weights(0, j);
    c_squares += squared(weights(0, j));
    f_offset += whole * weights(1, j);
    f_squares += squared(weights(1, j) / n);
  }
  const Buffer products = ws.allocate(ElementType::float64, 2, data.samples());
  multiply(ws, {data.raw()}, upload(ws, weights.view(), ElementType::float64), products);
  const Table dots = download(ws, products);
  Table terms(kW + 1, data.samples());
  for (Index i = 0; i < data.samples(); ++i) {
    terms(kU, i) = 1;
    terms(kV, i) = dots(0, i) - 128 * c_sum - c_squares / 2;
    terms(kF, i) = (dots(1, i) - f_offset) / n - f_squares / 2;
    terms(kG, i) = 1;
    terms(kW, i) = data.unit();
  }
  return terms;
}

Buffer updated(Workspace& ws, Buffer sum, const Table& terms, ElementType type) {
  const MatrixView in = sum;
  Buffer square = size_of(in.type) == size_of(type) ? std::move(sum).reinterpreted_as(type)
                                                    : ws.allocate(type, in.rows, in.cols);
  ws.backend().center_cross_product(in, upload(ws, terms.view(), ElementType::float64), square);
  return square;
}

}  // namespace

Buffer form_square(Workspace& ws, Dataset& data, const Plan& plan) {
  if (data.form() == Form::scatter) {
    Table terms(kW + 1, data.features());
    for (Index j = 0; j < data.features(); ++j) terms(kW, j) = data.factors()[j];
    return updated(ws, upload(ws, data.raw().own(), ElementType::float64), terms, plan.precision);
  }
  const Side a = plan.exact ? Side{data.raw(), {}, plan.gram_side}
                            : data.centered(plan.precision, plan.gram_side);
  CrossProductSum sum(ws, a.like(), plan.exact ? ElementType::int32 : plan.precision);
  a.walk(ws, [&](const Centered& chunk) { sum.add(chunk); });
  Buffer square = std::move(sum).finish();
  if (plan.exact) return center_exact_square(ws, data, plan, std::move(square));
  return square.view().type == plan.precision ? std::move(square) : ws.copy(square, plan.precision);
}

Buffer center_exact_square(Workspace& ws, const Dataset& data, const Plan& plan, Buffer sum) {
  const Table terms = plan.gram_side ? gram_terms(ws, data) : covariance_terms(data);
  return updated(ws, std::move(sum), terms, plan.precision);
}

// With d = mean - guess, the sum holds n d d' too much.
Square center_shifted_square(Workspace& ws, const Dataset& data, const Plan& plan, Buffer sum,
                             const std::vector<double>& guess) {
  const double n = to_double(data.samples());
  const int safe_exponent = plan.precision == ElementType::float32 ? 30 : 300;
  double total_surplus = 0;
  double largest_surplus = 0;
  Table terms(kW + 1, data.features());
  for (Index j = 0; j < data.features(); ++j) {
    const double d = (data.shift()[j] - guess[j]) + data.rest()[j];
    terms(kF, j) = n * d / 2;
    terms(kG, j) = d;
    terms(kW, j) = data.factors()[j];
    if (terms(kW, j) == 0 || std::abs(std::ilogb(terms(kW, j))) > safe_exponent) return {};
    const double surplus = n * squared(d * terms(kW, j));
    total_surplus += surplus;
    largest_surplus = std::max(largest_surplus, surplus);
  }
  // Errors of random sign and size eps a_i a_j have a norm of about 2 eps |a| max a.
  return {updated(ws, std::move(sum), terms, plan.precision),
          8 * std::sqrt(total_surplus * largest_surplus)};
}

}  // namespace gpupca::detail
