// Cross-products of dense data that are summed first and centered afterwards.
//
// For bytes, the backend gives S = B' B with B = bytes - 128, exactly. Centering S in floating
// point would cancel badly, so the correction has two parts: integers, which float64 subtracts
// without error, and a remainder that is no larger than the result.

#include "core/base/random.hpp"
#include "core/data/cross_product_sum.hpp"
#include "core/data/dense_data.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {
namespace {

/// With B's column sums s = n c + d for an integer c (or c = -128 and no remainder, without
/// centering): S - s s' / n = S - n c c' - c d' - d c' - d d' / n.
Table scatter_terms(const ColumnStatistics& columns) {
  const double n = to_double(columns.samples);
  const bool centers = columns.preparation != Preparation::none;
  Table terms(kW + 1, std::ssize(columns.sums));
  for (Index j = 0; j < terms.cols(); ++j) {
    const double sum = columns.sums[j] - 128 * n;
    const double c = centers ? std::round(sum / n) : -128;
    const double d = sum - n * c;
    terms(kU, j) = c;
    terms(kV, j) = n * c / 2 + d;
    terms(kF, j) = centers ? d / (2 * n) : 0;
    terms(kG, j) = d;
    terms(kW, j) = columns.factors[j];
  }
  return terms;
}

/// With the mean of B's rows c + f for integers c, and y = B - c:
/// (y_i - f) . (y_j - f) = S_ij - (B_i . c - c . c / 2) - (y_i . f - f . f / 2) - the same for j.
/// dots(weights) gives the products of 2 x p weights with each raw row.
Table gram_terms(const ColumnStatistics& columns, const std::function<Table(MatrixView)>& dots) {
  const double n = to_double(columns.samples);
  Table weights(2, std::ssize(columns.sums));  // c, and n f, which holds integers too
  double c_sum = 0;
  double c_squares = 0;
  double f_offset = 0;  // (128 + c) . n f
  double f_squares = 0;
  for (Index j = 0; j < weights.cols(); ++j) {
    const double sum = columns.preparation == Preparation::none ? 0 : columns.sums[j];
    const double mean = std::round(sum / n);
    weights(0, j) = mean - 128;
    weights(1, j) = sum - n * mean;
    c_sum += weights(0, j);
    c_squares += squared(weights(0, j));
    f_offset += mean * weights(1, j);
    f_squares += squared(weights(1, j) / n);
  }
  const Table products = dots(weights.view());
  Table terms(kW + 1, columns.samples);
  for (Index i = 0; i < terms.cols(); ++i) {
    terms(kU, i) = terms(kG, i) = 1;
    terms(kV, i) = products(0, i) - 128 * c_sum - c_squares / 2;
    terms(kF, i) = (products(1, i) - f_offset) / n - f_squares / 2;
    terms(kW, i) = columns.unit;
  }
  return terms;
}

/// The mean of a few random rows of the first chunk, rounded to `type`.
std::vector<double> guess_mean(Workspace& ws, const Samples& data, ElementType type,
                               std::uint64_t seed) {
  constexpr Index kRows = 64;
  std::vector<double> guess(data.cols());
  if (ws.ranks().rank() == data.first_owner()) {
    const MatrixView head = data.head();
    const Table origin = download(ws, head.row_range(0, 1));
    Random random(seed);
    for (Index i = 0; i < kRows; ++i) {
      const auto at = static_cast<Index>(to_double(head.rows - 1) * (random.next() + 1) / 2);
      const Table row = download(ws, head.row_range(at, 1));
      for (Index j = 0; j < head.cols; ++j) guess[j] += row(0, j) - origin(0, j);
    }
    for (Index j = 0; j < head.cols; ++j)
      guess[j] = rounded_to(type, origin(0, j) + guess[j] / kRows);
  }
  ws.ranks().broadcast(guess, data.first_owner());
  return guess;
}

/// `sum` is the scatter about `guess`. With d = mean - guess, it holds n d d' too much.
CrossProduct center_shifted(Workspace& ws, const ColumnStatistics& columns, Buffer sum,
                            const std::vector<double>& guess, const ProductSpec& spec) {
  const double n = to_double(columns.samples);
  const int safe_exponent = spec.precision == ElementType::float32 ? 30 : 300;
  double total_surplus = 0;
  double largest_surplus = 0;
  Table terms(kW + 1, std::ssize(guess));
  for (Index j = 0; j < terms.cols(); ++j) {
    const double d = (columns.shift[j] - guess[j]) + columns.rest[j];
    terms(kF, j) = n * d / 2;
    terms(kG, j) = d;
    terms(kW, j) = columns.factors[j];
    if (terms(kW, j) == 0 || std::abs(std::ilogb(terms(kW, j))) > safe_exponent) return {};
    const double surplus = n * squared(d * terms(kW, j));
    total_surplus += surplus;
    largest_surplus = std::max(largest_surplus, surplus);
  }
  // Errors of random sign and size eps a_i a_j have a norm of about 2 eps |a| max a.
  return {center_sum(ws, std::move(sum), terms, spec.precision), spec,
          fitted::kCrossProductError * std::sqrt(total_surplus * largest_surplus)};
}

}  // namespace

DenseData::DenseData(Workspace& ws, const Samples& data, Preparation preparation, Arrival arrival,
                     CrossProduct& product, std::uint64_t seed)
    : DenseData(ws, data, {preparation, data.rows()}, arrival) {
  const ProductSpec spec = product.spec;
  const bool is_exact = spec.kind.takes_bytes();
  const std::vector<double> zeros(data.cols());
  const std::vector<double> guess = is_exact || preparation == Preparation::none
                                        ? zeros
                                        : guess_mean(ws, data, spec.precision, seed);
  const Buffer terms =
      is_exact
          ? Buffer()
          : upload(ws, centering_terms(guess, zeros, {}, spec.precision).view(), spec.precision);
  CrossProductSum sum(ws, data.block_shape(spec.side), spec.kind);
  measure(data, [&](MatrixView chunk) {
    sum.add({spec.side == Side::gram ? chunk.transposed() : chunk, terms});
  });
  product = is_exact ? CrossProduct{center_exact(std::move(sum).finish(), spec), spec}
                     : center_shifted(ws, columns_, std::move(sum).finish(), guess, spec);
}

CrossProduct DenseData::cross_product(const ProductSpec& spec) {
  if (spec.kind.takes_16_bits())
    return spec.kind.is_exact() ? grid_cross_product(spec) : rounded_cross_product(spec);
  if (!spec.kind.takes_bytes()) return DataMatrix::cross_product(spec);
  CrossProductSum sum(ws_, block_shape(spec.side), spec.kind);
  raw_.for_each_block(ws_, spec.side, {}, {}, [&](const Centered& block) { sum.add(block); });
  return {center_exact(std::move(sum).finish(), spec), spec};
}

// In runs of rows, which keep their layout and their terms.
Buffer DenseData::sampled_cross_product(Side side, Index rows) {
  constexpr Index kRun = 64;
  if (!raw_.profile().is_local() || !ws_.can_read(raw_.own())) return {};
  CrossProductSum sum(ws_, block_shape(side).row_range(0, rows),
                      ProductKind::floating_point(Operation::cross_product, ElementType::float32));
  for_each_block(side, ElementType::float32, [&](const Centered& all) {
    for (Index done = 0; done < rows; done += kRun)
      sum.add(all.row_range(all.rows() / rows * done, std::min(kRun, rows - done)));
  });
  return std::move(sum).finish();
}

Buffer DenseData::center_exact(Buffer sum, const ProductSpec& spec) {
  const auto dots = [&](MatrixView weights) {
    const Buffer products = ws_.allocate(ElementType::float64, weights.rows, raw_.rows());
    multiply_raw(Side::scatter, {}, upload(ws_, weights, ElementType::float64), products);
    return download(ws_, products);
  };
  const Table terms =
      spec.side == Side::gram ? gram_terms(columns_, dots) : scatter_terms(columns_);
  return center_sum(ws_, std::move(sum), terms, spec.precision);
}

}  // namespace gpupca::detail
