#include "tests/support/dense.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/random.hpp"
#include "tests/support/fortran.hpp"

namespace gpupca::test {
namespace {

double* entries_of(Table& table) { return table.mutable_view().at<double>(); }

/// Orthonormal rows with the spans of the given ones.
Table orthonormal(Table vectors) {
  const int length = static_cast<int>(vectors.cols());
  const int count = static_cast<int>(vectors.rows());
  const int size = 64 * count;
  std::vector<double> tau(count);
  std::vector<double> work(size);
  int info = 0;
  dgeqrf_(&length, &count, entries_of(vectors), &length, tau.data(), work.data(), &size, &info);
  cpu::dorgqr_(&length, &count, &count, entries_of(vectors), &length, tau.data(), work.data(),
               &size, &info);
  return vectors;
}

}  // namespace

Table tabulate(Index rows, Index cols, const std::function<double(Index, Index)>& entry) {
  Table table(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) table(i, j) = entry(i, j);
  }
  return table;
}

Table table_of(MatrixView view) {
  Table table(view.rows, view.cols);
  copy_on_host(view, table.mutable_view());
  return table;
}

Table transposed(const Table& a) { return table_of(a.view().transposed()); }

Table product(const Table& a, const Table& b) {
  Table c(a.rows(), b.cols());
  const int m = static_cast<int>(b.cols());
  const int n = static_cast<int>(a.rows());
  const int k = static_cast<int>(a.cols());
  const double one = 1;
  if (m == 0 || n == 0 || k == 0) return c;
  dgemm_("N", "N", &m, &n, &k, &one, b.view().at<double>(), &m, a.view().at<double>(), &k, &one,
         entries_of(c), &m, 1, 1);
  return c;
}

Table identity(Index order) {
  return tabulate(order, order, [](Index i, Index j) { return i == j ? 1 : 0; });
}

double largest_difference(MatrixView a, MatrixView b) {
  if (a.rows != b.rows || a.cols != b.cols) return HUGE_VAL;
  double largest = 0;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < a.cols; ++j) {
      const double difference = std::abs(a(i, j) - b(i, j));
      largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
    }
  }
  return largest;
}

double largest_entry(MatrixView a) {
  const double zero = 0;
  return largest_difference(a, strided(&zero, a.rows, a.cols, 0, 0));
}

std::vector<double> column_norms(const Table& a) {
  std::vector<long double> squares(a.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) squares[j] += static_cast<long double>(a(i, j)) * a(i, j);
  }
  std::vector<double> norms(a.cols());
  std::transform(squares.begin(), squares.end(), norms.begin(),
                 [](long double sum) { return static_cast<double>(std::sqrt(sum)); });
  return norms;
}

std::vector<double> singular_values(const Table& a) {
  Table wide = a.rows() <= a.cols() ? a : transposed(a);  // tall to LAPACK, which is its fast case
  const int m = static_cast<int>(wide.cols());
  const int n = static_cast<int>(wide.rows());
  const int size = 200 * n + 2 * m;
  const int unit = 1;
  std::vector<double> values(n);
  std::vector<double> work(size);
  int info = 0;
  dgesvd_("N", "N", &m, &n, entries_of(wide), &m, values.data(), nullptr, &unit, nullptr, &unit,
          work.data(), &size, &info, 1, 1);
  return values;
}

Table gaussian(Index rows, Index cols, std::uint64_t seed) {
  Random random(seed * 1000003 + 17);
  return tabulate(rows, cols, [&](Index, Index) {
    const double radius = std::sqrt(-2 * std::log((1 - random.next()) / 2));
    return radius * std::cos(std::numbers::pi * random.next());
  });
}

Table planted(Index rows, Index cols, const std::vector<double>& spectrum, std::uint64_t seed) {
  const Index rank = std::ssize(spectrum);
  Table start = gaussian(rank + 1, rows, seed);
  for (Index i = 0; i < rows; ++i) start(0, i) = 1;  // the others then have mean 0
  const Table left = orthonormal(start);
  const Table scores =
      tabulate(rows, rank, [&](Index i, Index r) { return left(r + 1, i) * spectrum[r]; });
  return product(scores, orthonormal(gaussian(rank, cols, seed + 1)));
}

std::vector<double> power_law(Index count, double decay, double first) {
  return tabulate(1, count,
                  [&](Index, Index i) { return first * std::pow(to_double(i + 1), -decay); })
      .row(0);
}

Table pixels(Index rows, Index cols, std::uint64_t seed, double largest) {
  const Table smooth =
      planted(rows, cols, power_law(std::min({rows - 1, cols, Index{200}}), 0.6), seed);
  const double gain = 0.08 * std::sqrt(to_double(rows * cols));
  return tabulate(rows, cols, [&](Index i, Index j) {
    return std::round(
        largest * std::clamp(0.5 + 0.1 * std::sin(to_double(j)) + gain * smooth(i, j), 0.0, 1.0));
  });
}

Stored::Stored(const Table& entries, ElementType type, Layout layout) {
  const Index rows = entries.rows();
  const Index cols = entries.cols();
  const Index gap = layout == Layout::rows || layout == Layout::columns ? 0 : 3;
  const Index step = layout == Layout::scattered ? 2 : 1;
  const bool by_columns = layout == Layout::columns || layout == Layout::padded_columns;
  memory_ = by_columns ? Matrix(type, cols, rows + gap) : Matrix(type, rows, cols * step + gap);
  const MutableView all = memory_.mutable_view();
  std::memset(all.data, 0xff, all.rows * all.cols * size_of(type));
  view_ = by_columns ? all.col_range(gap / 2, rows).transposed() : all.col_range(gap / 2, cols);
  view_.col_stride *= step;
  if (layout == Layout::reversed) {
    view_ = view_.row_range(rows - 1, rows);
    view_.row_stride = -view_.row_stride;
  }
  copy_on_host(entries.view(), view_);
}

}  // namespace gpupca::test
