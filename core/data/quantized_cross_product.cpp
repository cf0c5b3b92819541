// Cross-products of dense data as 16-bit integers Q, which the backend multiplies exactly.
//
// Data on a grid is counted in steps from the grid point next to each feature's mean, and centered
// after the product. Other data is centered first, and then rounded at random.

#include "core/data/cross_product_sum.hpp"
#include "core/data/dense_data.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {
namespace {

/// The scatter matrix is Q' Q - s s' / n, for Q's column sums s.
Table grid_scatter_terms(const ColumnStatistics& columns, const std::vector<double>& sums,
                         double step) {
  Table terms(kW + 1, std::ssize(sums));
  for (Index j = 0; j < terms.cols(); ++j) {
    terms(kF, j) = sums[j] / to_double(2 * columns.samples);
    terms(kG, j) = sums[j];
    terms(kW, j) = step * columns.factors[j];
  }
  return terms;
}

/// About 32 x 32 evenly spaced entries of a device's matrix.
Matrix sample_of(Workspace& ws, MatrixView data) {
  const auto thin = [](Index& count, Index& stride, Index wanted) {
    stride *= std::max<Index>(1, count / wanted);
    count = std::min(count, wanted);
  };
  thin(data.cols, data.col_stride, 32);
  thin(data.rows, data.row_stride, 1024 / data.cols);
  Matrix sample(data.type, data.rows, data.cols);
  copy_out(ws, data, sample.mutable_view());
  return sample;
}

}  // namespace

// The backend finds Q's entries in float32, which must tell the grid's points apart.
void DenseData::find_grid() {
  constexpr Index kLeastEntries = 1 << 17;  // fewer are multiplied in no more time than this takes
  if (columns_.preparation == Preparation::none || !raw_.profile().is_local() ||
      !ws_.can_read(raw_.own()) || raw_.rows() * raw_.cols() < kLeastEntries ||
      !columns_.suits_float32)
    return;
  const Matrix sample = ws_.on_host() ? Matrix() : sample_of(ws_, raw_.own());
  grid_ = guess_grid(ws_.on_host() ? raw_.own() : sample.view());
  if (grid_ && std::abs(std::ilogb(grid_->step)) > 50) grid_.reset();
  for (Index j = 0; grid_ && j < raw_.cols(); ++j) {
    if (std::abs(columns_.shift[j] + columns_.rest[j]) > 0x1p18 * grid_->step) grid_.reset();
  }
}

Buffer DenseData::integer_product(const ProductSpec& spec, const Table& terms) {
  CrossProductSum sum(ws_, block_shape(spec.side), spec.kind);
  raw_.for_each_block(ws_, spec.side, upload(ws_, terms.view(), ElementType::float64), roots_,
                      [&](const Centered& block) { sum.add(block); });
  return std::move(sum).finish();
}

CrossProduct DenseData::rounded_cross_product(const ProductSpec& spec) {
  Table terms = host_terms(ElementType::float32);
  for (Index j = 0; j < terms.cols(); ++j) terms(Centered::kScale, j) /= spec.step;
  Table scaling(kW + 1, profile().order(spec.side));
  for (Index j = 0; j < scaling.cols(); ++j) scaling(kW, j) = spec.step;
  return {center_sum(ws_, integer_product(spec, terms), scaling, spec.precision), spec};
}

CrossProduct DenseData::grid_cross_product(const ProductSpec& spec) {
  const Index p = raw_.cols();
  const double step = grid_->step;
  Table terms(Centered::kTerms, p);
  for (Index j = 0; j < p; ++j) {
    terms(Centered::kShift, j) = grid_->nearest(columns_.shift[j] + columns_.rest[j]);
    terms(Centered::kScale, j) = 1 / step;
  }
  Table errors(2, p);
  if (is_real(raw_.type())) {
    const Buffer sums = ws_.allocate(ElementType::float64, 2, p);
    ws_.backend().rounding_errors(
        raw_.own(), make_resident(ws_, terms.view().row_range(Centered::kShift, 1)).view, 1 / step,
        sums);
    errors = download(ws_, sums);
  }
  double squares = 0;
  std::vector<double> sums(p);
  for (Index j = 0; j < p; ++j) {
    squares += errors(1, j) * squared(step * columns_.factors[j]);
    const double mean = (columns_.shift[j] - terms(Centered::kShift, j)) + columns_.rest[j];
    sums[j] = std::round(to_double(columns_.samples) * mean / step - errors(0, j));
  }
  const double rounding = fitted::kMostOffGrid * epsilon_of(result_type_of(raw_.type()));
  if (!(squares <= squared(rounding) * columns_.total)) return {};

  Buffer product = integer_product(spec, terms);
  const Table centering = spec.side == Side::gram
                              ? double_centering_terms(ws_, product, step * columns_.unit)
                              : grid_scatter_terms(columns_, sums, step);
  return {center_sum(ws_, std::move(product), centering, spec.precision), spec, 0,
          std::sqrt(squares)};
}

}  // namespace gpupca::detail
