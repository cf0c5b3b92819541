#include "core/data/sparse_statistics.hpp"

#include <cmath>
#include <numeric>

#include "core/base/sparse_entries.hpp"
#include "core/base/text.hpp"

namespace gpupca::detail {
namespace {

/// As Backend::moments, over all ranks, with weight(i) for row i. The entries that are not stored
/// differ by -shift.
template <class Weight>
Table sparse_moments(const Collectives& ranks, const SparseView& view,
                     const std::vector<double>& shift, const Weight& weight) {
  struct Column {
    double shift, sum, squares, weight;
    Index count;
  };
  std::vector<Column> columns(view.cols);
  for (Index j = 0; j < view.cols; ++j) columns[j].shift = shift[j];
  const auto count = [&](Column& column, Index i) {
    column.weight += weight(i);
    column.count += weight(i) > 0 ? 1 : 0;
  };
  Column all{};
  for (Index i = 0; i < view.rows; ++i) count(all, i);
  for_each_stored(view, [&](Index i, Index j, double value) {
    Column& column = columns[j];
    const double deviation = value - column.shift;
    column.sum += weight(i) * deviation;
    column.squares += weight(i) * deviation * deviation;
    count(column, i);
  });
  Table sums(2, view.cols);
  for (Index j = 0; j < view.cols; ++j) {
    const double zeros = columns[j].count == all.count ? 0 : all.weight - columns[j].weight;
    sums(0, j) = columns[j].sum - zeros * shift[j];
    sums(1, j) = columns[j].squares + (zeros > 0 ? zeros * squared(shift[j]) : 0);
  }
  ranks.sum(sums);
  return sums;
}

void require_no_underflow(const SparseView& view, const ColumnStatistics& columns) {
  if (view.type != ElementType::float64 || !columns.underflow_matters()) return;
  for_each_stored(view, [&](Index /*i*/, Index j, double value) {
    if (value != 0 && std::abs(value) < 1e-120 && columns.may_have_underflowed(j, columns.shift[j]))
      refuse_underflow(j);
  });
}

}  // namespace

// The first pass is about 0. Only a column that is nearly all stored can have a mean that dwarfs
// its spread, and then further passes are about the mean so far.
ColumnStatistics sparse_statistics(const Collectives& ranks, const Samples& data,
                                   const SparseView& view, Preparation preparation) {
  const Weighting* weighting = data.weighting();
  const Index first_row = data.first_row();
  ColumnStatistics columns{preparation, data.rows()};
  if (weighting != nullptr)
    columns.set_weights(weighting->sums, to_double(weighting->sums.counted));
  columns.shift.resize(view.cols);
  const auto moments = [&](const auto& weight) {
    return sparse_moments(ranks, view, columns.shift, weight);
  };
  for (int pass = 0;; ++pass) {
    const Table sums = weighting == nullptr ? moments([](Index /*i*/) { return 1.0; })
                                            : moments([&](Index i) { return data.weight_of(i); });
    const std::vector<double> squares = sums.row(1);
    if (!std::isfinite(std::accumulate(squares.begin(), squares.end(), 0.0)))
      require_finite(view, first_row);
    if (ranks.all(columns.take_moments(sums, view.type)) || pass == 2) break;
    for (Index j = 0; j < view.cols; ++j) columns.shift[j] += columns.rest[j];
    ranks.broadcast(columns.shift);
  }
  require_no_underflow(view, columns);
  // A weighted mean is rounded, whatever the type of the entries.
  columns.set_scaling(view.type == ElementType::float64 || weighting != nullptr);
  return columns;
}

void measure_unevenness(const SparseView& view, DataProfile& profile) {
  if (view.stored() == 0) return;
  const bool by_rows = view.compression == Compression::rows;
  std::vector<double> lines(view.lines());
  std::vector<double> across(by_rows ? view.cols : view.rows);
  with_arrays(view, [&](const auto* /*values*/, const auto* indices, const auto* offsets) {
    for (Index i = 0; i < view.lines(); ++i) lines[i] = to_double(offsets[i + 1] - offsets[i]);
    for (Index at = offsets[0]; at < offsets[view.lines()]; ++at) ++across[indices[at]];
  });
  const auto unevenness = [&](const std::vector<double>& counts) {
    return std::transform_reduce(counts.begin(), counts.end(), counts.begin(), 0.0) *
           to_double(std::ssize(counts)) / squared(to_double(view.stored()));
  };
  profile.row_unevenness = unevenness(by_rows ? lines : across);
  profile.column_unevenness = unevenness(by_rows ? across : lines);
}

void shift_columns(SparseOperand& matrix, const std::vector<double>& origin) {
  const SparseView view = matrix.view();
  std::vector<Index> shifted;
  for (Index j = 0; j < view.cols; ++j) {
    if (origin[j] != 0) shifted.push_back(j);
  }
  if (shifted.empty()) return;
  // Entries in one place add up.
  matrix.replace(
      {view.compression, view.type, view.rows, view.cols, [&](const SparseMatrix::Add& add) {
         for_each_stored(view, add);
         for (const Index j : shifted) {
           for (Index i = 0; i < view.rows; ++i) add(i, j, -origin[j]);
         }
       }});
}

}  // namespace gpupca::detail
