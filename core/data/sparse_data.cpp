#include "core/data/sparse_data.hpp"

#include "core/backend/host_backend.hpp"
#include "core/base/sparse_entries.hpp"
#include "core/data/cross_product_sum.hpp"
#include "core/data/sparse_statistics.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {

// Centering after a product costs as many digits as a mean exceeds its column's spread. Where that
// is too many, under 2% of the column are zeros, so it is stored whole and shifted beforehand.
SparseData::SparseData(Workspace& ws, const Samples& data, Preparation preparation)
    : DataMatrix(ws, {}),
      profile_(data.profile()),
      matrix_(ws, *data.sparse()),
      origin_(data.cols()) {
  ws.timer().begin("centering");
  columns_ = sparse_statistics(ws.ranks(), data, matrix_.view(), preparation);
  if (const Weighting* weighting = data.weighting()) {
    const std::span<const double> roots =
        std::span(weighting->roots).subspan(data.first_row(), data.own().rows);
    host_roots_.assign(roots.begin(), roots.end());
    std::vector<double> weights = host_roots_;
    for (double& weight : weights) weight *= weight;
    roots_ = upload(ws, row_major(roots.data(), 1, std::ssize(roots)), ElementType::float64);
    weights_ = upload(ws, row_major(weights.data(), 1, std::ssize(weights)), ElementType::float64);
  }
  const double most = data.type() == ElementType::float64 ? 8 : 64;
  for (Index j = 0; j < data.cols(); ++j) {
    const double mean = columns_.shift[j] + columns_.rest[j];
    if (std::abs(mean) > most * std::sqrt(columns_.squares[j] / columns_.weight))
      origin_[j] = rounded_to(matrix_.view().type, mean);
  }
  shift_columns(matrix_, origin_);
  measure_unevenness(matrix_.view(), profile_);
  scaling_ = upload(ws, scaling_terms(columns_.factors).view(), ElementType::float64);
}

DataProfile SparseData::profile() const {
  DataProfile profile = profile_;
  profile.standardized = columns_.preparation == Preparation::standardize;
  return profile;
}

MatrixView SparseData::block_shape(Side side) const {
  const SparseView b = side == Side::gram ? matrix_.view().transposed() : matrix_.view();
  return {nullptr, b.type, b.rows, b.cols, b.cols, 1};
}

void SparseData::for_each_block(Side side, ElementType type,
                                const std::function<void(const Centered&)>& visit) {
  const bool is_gram = side == Side::gram;
  const SparseView b = matrix_.rows_of(is_gram);
  if (b.rows == 0) return;
  std::vector<double> shift = columns_.shift;
  for (Index j = 0; j < std::ssize(shift); ++j) shift[j] -= origin_[j];
  const Buffer terms =
      upload(ws_, centering_terms(shift, columns_.rest, columns_.factors, type).view(), type);
  const Index step =
      panel_rows(ws_.costs(), ws_.memory_limit(), b.cols * size_of(b.type), kBlasPanelRows);
  Matrix panel(b.type, std::min(step, b.rows), b.cols);
  for (Index first = 0; first < b.rows; first += step) {
    const MutableView rows = panel.mutable_view().row_range(0, std::min(step, b.rows - first));
    write_dense_rows(b, first, rows);
    Centered block =
        Centered{{panel.view().data, b.type, b.rows, b.cols, 0, 1}, terms, is_gram, roots_}
            .row_range(first, rows.rows);
    block.raw = rows;
    visit(block);
  }
}

void SparseData::center(MutableView y) {
  if (columns_.preparation == Preparation::none) return multiply_by_roots(y);
  const Buffer sums = ws_.zeros(ElementType::float64, 3, y.cols);
  if (!host_roots_.empty()) {
    ws_.backend().gemm(1, weights_, y, sums.rows(0, 1), false);
  } else if (!y.empty()) {
    ws_.backend().moments(y, sums.rows(2, 1), sums.rows(0, 2));
  }
  Table means = download(ws_, sums.rows(0, 1));
  ws_.ranks().sum(means);
  Table terms = scaling_terms(std::vector<double>(y.cols, 1));
  for (Index j = 0; j < y.cols; ++j) terms(Centered::kShift, j) = means(0, j) / columns_.weight;
  if (!y.empty()) ws_.backend().convert({y, upload(ws_, terms.view(), y.type), false, roots_}, y);
}

void SparseData::multiply_by_roots(MutableView y) {
  if (host_roots_.empty()) return;
  const Buffer terms = upload(ws_, scaling_terms(std::vector<double>(y.cols, 1)).view(), y.type);
  ws_.backend().convert({y, terms, false, roots_}, y);
}

// With the roots r and the weights w: P' y = r y - w (r' y) / sum(w).
void SparseData::center_transposed(MutableView y) {
  if (host_roots_.empty()) return center(y);
  const Buffer sums = ws_.allocate(y.type, 1, y.cols);
  ws_.backend().gemm(1, roots_, y, sums, false);
  multiply_by_roots(y);
  if (columns_.preparation != Preparation::none)
    ws_.backend().gemm(-1 / columns_.weight, weights_.view().transposed(), sums, y, true);
}

void SparseData::scale(MutableView x) { ws_.backend().convert({x, scaling_, true}, x); }

Buffer SparseData::times(Side side, MutableView x) {
  const bool is_gram = side == Side::gram;
  is_gram ? center_transposed(x) : scale(x);
  Buffer y = ws_.allocate(x.type, block_shape(side).rows, x.cols);
  matrix_.multiply(is_gram, x, y);
  is_gram ? scale(y) : center(y);
  return y;
}

void SparseData::in_tiles(MatrixView vectors, MutableView out,
                          const std::function<Buffer(MutableView)>& product) {
  const Index tile = std::max<Index>(kSparseTile, ws_.costs().least_block);
  for (Index first = 0; first < vectors.rows; first += tile) {
    const Index count = std::min(tile, vectors.rows - first);
    const Buffer y =
        product(ws_.copy(vectors.row_range(first, count).transposed(), ElementType::float64));
    ws_.backend().convert({y.view().transposed()}, out.row_range(first, count));
  }
}

void SparseData::multiply(Side side, MatrixView vectors, MutableView out) {
  in_tiles(vectors, out, [&](MutableView x) {
    ws_.timer().repeat_report();
    return times(side, x);
  });
}

void SparseData::for_each_scores(Side side, MatrixView vectors,
                                 const std::function<void(MatrixView)>& visit) {
  const Index depth = block_shape(side).rows;
  if (16 * vectors.rows * depth > ws_.memory_limit() / 4)
    return DataMatrix::for_each_scores(side, vectors, visit);
  const Buffer scores = ws_.allocate(vectors.type, vectors.rows, depth);
  multiply(side, vectors, scores);
  visit(scores);
}

// A' A = D S' P' P S D, and A A' = P S D^2 S' P'.
Operator SparseData::implicit_operator(const ProductSpec& spec) {
  const auto apply = [this, side = spec.side](MatrixView vectors, MutableView out) {
    const bool is_gram = side == Side::gram;
    in_tiles(vectors, out, [&](MutableView x) {
      const Buffer y = times(side, x);
      is_gram ? scale(y) : multiply_by_roots(y);  // P' would subtract nothing more
      Buffer z = ws_.allocate(x.type, x.rows, x.cols);
      matrix_.multiply(!is_gram, y, z);
      sum_over_ranks(ws_, z);
      is_gram ? center(z) : scale(z);
      return z;
    });
  };
  return {profile_.order(spec.side), spec.precision, apply, true};
}

// Each thread sums every `threads`-th row of the triangle, so the order of the terms is fixed.
Table SparseData::sum_of_pairs(Side side) {
  const bool is_gram = side == Side::gram;
  const SparseView b = matrix_.rows_of(is_gram);
  const std::vector<double>& factors = columns_.factors;
  const int threads = ws_.threads();
  const Index step = std::max<Index>(
      1,
      static_cast<Index>(1e8 / (1 + squared(to_double(b.stored() / std::max<Index>(1, b.rows))))));
  Table sum(b.cols, b.cols);
  for (Index first = 0; first < b.rows; first += step) {
    ws_.timer().report(to_double(first) / to_double(b.rows));
    run_tasks(threads, threads, [&](Index thread) {
      with_arrays(b, [&](const auto* values, const auto* indices, const auto* offsets) {
        for (Index line = first; line < std::min(first + step, b.rows); ++line) {
          for (Index at = offsets[line]; at < offsets[line + 1]; ++at) {
            if (indices[at] % threads != thread) continue;
            const double factor = is_gram ? factors[line] : factors[indices[at]];
            const double left = values[at] * factor *
                                (is_gram               ? factor
                                 : host_roots_.empty() ? 1
                                                       : squared(host_roots_[line]));
            double* row = &sum(indices[at], 0);
            for (Index before = offsets[line]; before <= at; ++before)
              row[indices[before]] += left * values[before];
          }
        }
      });
    });
  }
  for (Index i = 0; i < b.cols && !is_gram; ++i) {
    for (Index j = 0; j <= i; ++j) sum(i, j) *= factors[j];
  }
  return sum;
}

CrossProduct SparseData::cross_product(const ProductSpec& spec) {
  if (spec.kind.operation != Operation::sparse_pairs) return DataMatrix::cross_product(spec);
  Buffer sum = upload(ws_, sum_of_pairs(spec.side).view(), ElementType::float64);
  sum_over_ranks(ws_, sum, true);
  const Index order = sum.view().rows;
  const bool centers = columns_.preparation != Preparation::none;
  Table terms = centers && spec.side == Side::gram
                    ? double_centering_terms(ws_, sum, 1, host_roots_)
                    : Table(kW + 1, order);
  double excess = 0;
  for (Index j = 0; j < order; ++j)
    terms(kW, j) = spec.side == Side::gram && !host_roots_.empty() ? host_roots_[j] : 1;
  for (Index j = 0; j < std::ssize(origin_); ++j) {
    const double mean = ((columns_.shift[j] - origin_[j]) + columns_.rest[j]) * columns_.factors[j];
    excess += columns_.weight * squared(mean);
    if (spec.side == Side::gram) continue;
    terms(kF, j) = columns_.weight * mean / 2;
    terms(kG, j) = mean;
  }
  // The sums were float64, whatever the precision.
  return {center_sum(ws_, std::move(sum), terms, spec.precision), spec,
          fitted::kCrossProductError * excess * epsilon_of(ElementType::float64) /
              epsilon_of(spec.precision)};
}

}  // namespace gpupca::detail
