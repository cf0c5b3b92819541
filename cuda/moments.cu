// Sums over the columns of a matrix. Each thread sums a part of some columns, and the parts are
// then added in a fixed order. Unlike atomic additions or CUB's segmented sums, that repeats bit
// for bit.

#include <cmath>
#include <cstdint>
#include <limits>

#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr Index kThreadsToFill = Index{1} << 18;  // a large GPU
constexpr Index kLeastPartLength = 64;
constexpr Index kMostPartLength = 65000;  // 255^2 times this is below 2^32

/// Row `part` holds that part's sums, then its sums of squares, then whether it has other entries
/// than bytes.
struct Partials {
  Grid<double> parts;
  Index cols;
  Index moments;
  __host__ __device__ void store(Index part, Index j, double sum, double squares,
                                 bool others) const {
    parts(part, j) = sum;
    parts(part, cols + j) = squares;
    if (moments > 2) parts(part, 2 * cols + j) = others ? 1 : 0;
  }
};

template <class T>
__host__ __device__ bool is_byte(T entry) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr T kRounds = 1 / std::numeric_limits<T>::epsilon();  // a sum with it has no fraction
    return entry >= 0 && entry <= 255 && (entry + kRounds) - kRounds == entry;
  } else {
    return static_cast<std::uint32_t>(entry) <= 255;
  }
}

/// Those of Backend::moments, weighted_moments or rounding_errors.
enum class MomentKind { plain, weighted, of_rounding };

/// The sums for one part of one column. `scale` is that of rounding_errors, or the row's weight.
template <class T, MomentKind kKind>
struct Sums {
  double sum = 0;
  double squares = 0;
  bool others = false;
  __host__ __device__ void add(T entry, double shift, double scale) {
    double deviation = entry - shift;
    if constexpr (kKind == MomentKind::of_rounding)
      deviation = deviation * scale - std::rint(deviation * scale);
    const double weighted = kKind == MomentKind::weighted ? scale * deviation : deviation;
    sum += weighted;
    squares += weighted * deviation;
    others |= !is_byte<Number<T>>(entry);
  }
  __host__ __device__ void store(const Partials& out, Index part, Index j, double /*shift*/,
                                 Index /*count*/) const {
    out.store(part, j, sum, squares, others);
  }
};

/// Bytes are summed as integers and shifted afterwards: exactly by the integer c nearest to the
/// shift, and then by the fraction f that is left.
template <>
struct Sums<std::uint8_t, MomentKind::plain> {
  std::uint32_t sum = 0;
  std::uint32_t squares = 0;
  __host__ __device__ void add(std::uint32_t entry, double /*shift*/, double /*scale*/) {
    sum += entry;
    squares += entry * entry;
  }
  __host__ __device__ void store(const Partials& out, Index part, Index j, double shift,
                                 Index count) const {
    const auto n = static_cast<double>(count);
    const double c = std::rint(shift);
    const double f = shift - c;
    const double about_c = sum - n * c;
    out.store(part, j, about_c - n * f, (squares - c * (sum + about_c)) - f * (2 * about_c - n * f),
              false);
  }
};

template <class T>
struct Operands {
  Grid<const T> in;
  Grid<const double> shift;
  double scale;
  Grid<const double> roots;
  Partials out;

  template <MomentKind kKind>
  __host__ __device__ double scale_in(Index row) const {
    return kKind == MomentKind::weighted ? roots(0, row) * roots(0, row) : scale;
  }
};

template <int N>
constexpr int kLoadsInFlight = N == 1 ? 8 : 4;

/// Calls add(load(i), i) for i = first, first + step, ... below `end`, with several loads in
/// flight. Returns how many there were.
template <int kBatch, class Load, class Add>
__host__ __device__ Index for_each_load(Index first, Index step, Index end, Load load, Add add) {
  Index count = 0;
  Index i = first;
  for (; i + (kBatch - 1) * step < end; i += kBatch * step, count += kBatch) {
    decltype(load(i)) runs[kBatch];
    GPUPCA_UNROLL
    for (int k = 0; k < kBatch; ++k) runs[k] = load(i + k * step);
    GPUPCA_UNROLL
    for (int k = 0; k < kBatch; ++k) add(runs[k], i + k * step);
  }
  for (; i < end; i += step, ++count) add(load(i), i);
  return count;
}

/// For a matrix that lies by rows: every `parts`-th row of N columns.
template <class T, MomentKind kKind, int N>
struct SumAcrossRows {
  Operands<T> a;
  Index rows;
  Index parts;
  Index first;
  __host__ __device__ void operator()(Index part, Index run) const {
    const Index j = first + N * run;
    Sums<T, kKind> sums[N];
    double shifts[N];
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k)
      shifts[k] = std::is_integral_v<decltype(sums[0].sum)> ? 0 : a.shift(0, j + k);
    // Sixteen columns of float64 sums leave few registers.
    constexpr int kBatch = sizeof(sums) > 256 ? 2 : kLoadsInFlight<N>;
    const Index count = for_each_load<kBatch>(
        part, parts, rows, [&](Index i) { return a.in.template load<N>(i, j); },
        [&](const Run<T, N>& entries, Index i) {
          const double scale = a.template scale_in<kKind>(i);
          GPUPCA_UNROLL
          for (int k = 0; k < N; ++k) sums[k].add(entries.at[k], shifts[k], scale);
        });
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) sums[k].store(a.out, part, j + k, a.shift(0, j + k), count);
  }
};

/// For one that lies by columns, given transposed: every `parts`-th run of N entries of one column.
/// The first part also takes the entries after the last run.
template <class T, MomentKind kKind, int N>
struct SumAlongColumns {
  Operands<T> a;
  Index rows;
  Index parts;
  __host__ __device__ void operator()(Index j, Index part) const {
    Sums<T, kKind> sums;
    const double shift = a.shift(0, j);
    Index count =
        N * for_each_load<kLoadsInFlight<N>>(
                part, parts, rows / N, [&](Index run) { return a.in.template load<N>(j, N * run); },
                [&](const Run<T, N>& entries, Index run) {
                  GPUPCA_UNROLL
                  for (int k = 0; k < N; ++k)
                    sums.add(entries.at[k], shift, a.template scale_in<kKind>(N * run + k));
                });
    for (Index i = rows / N * N; part == 0 && i < rows; ++i, ++count)
      sums.add(a.in(j, i), shift, a.template scale_in<kKind>(i));
    sums.store(a.out, part, j, shift, count);
  }
};

/// Sums every `groups`-th part into the first of them, or with one group into `sums`.
struct SumParts {
  Partials partials;
  Index parts;
  Index groups;
  Grid<double> sums;
  __host__ __device__ void operator()(Index item, Index j) const {
    const Index group = item / partials.moments;
    const Index moment = item % partials.moments;
    const Index col = moment * partials.cols + j;
    double sum = 0;
    for_each_load<8>(
        group, groups, parts, [&](Index part) { return partials.parts(part, col); },
        [&](double term, Index /*part*/) { sum += term; });
    (groups == 1 ? sums(moment, j) : partials.parts(group, col)) = sum;
  }
};

template <class T, MomentKind kKind>
void sum_columns(Pool& pool, cudaStream_t stream, MatrixView in, MatrixView shift, double scale,
                 MatrixView roots, MutableView sums) {
  constexpr int kRun = kWide<T>;
  const bool by_columns = lies_by_columns(in);
  const MatrixView lines = by_columns ? in.transposed() : in;
  const Index threads_per_part = !by_columns && aligned(in) ? divide_up(in.cols, kRun) : in.cols;
  const Index part_bytes = 8 * sums.rows * in.cols;
  const Index parts = std::max(
      divide_up(in.rows, kMostPartLength),
      std::min({std::max<Index>(kThreadsToFill / threads_per_part, by_columns ? 32 : 1),
                in.rows / kLeastPartLength, pool.budget(Index{1} << 27) / 2 / part_bytes}));
  const Scratch memory(pool, ElementType::float64, parts, sums.rows * in.cols);
  const Partials partials{grid<double>(memory.view()), in.cols, sums.rows};
  const Operands<T> a{grid<T>(lines), grid<double>(shift), scale, grid<double>(roots), partials};
  if (by_columns) {
    wide_then_rest<kRun>(aligned(lines) ? 1 : 0, 1, [&](auto n, Index /*first*/, Index /*count*/) {
      for_each_item(stream, in.cols, parts, SumAlongColumns<T, kKind, n>{a, in.rows, parts});
    });
  } else {
    wide_then_rest<kRun>(aligned(in) ? in.cols / kRun * kRun : 0, in.cols,
                         [&](auto n, Index first, Index count) {
                           for_each_item(stream, parts, count / n,
                                         SumAcrossRows<T, kKind, n>{a, in.rows, parts, first});
                         });
  }
  for (Index left = parts, groups = 0; groups != 1; left = groups) {
    groups = divide_up(left, 128);
    for_each_item(stream, groups * sums.rows, in.cols,
                  SumParts{partials, left, groups, grid<double>(sums)});
  }
}

}  // namespace

void CudaBackend::moments(MatrixView in, MatrixView shift, MutableView sums) {
  with_element_type(in.type, [&](auto entry) {
    sum_columns<decltype(entry), MomentKind::plain>(pool_, stream(), in, shift, 1, {}, sums);
  });
}

void CudaBackend::weighted_moments(MatrixView in, MatrixView shift, MatrixView roots,
                                   MutableView sums) {
  with_element_type(in.type, [&](auto entry) {
    sum_columns<decltype(entry), MomentKind::weighted>(pool_, stream(), in, shift, 1, roots, sums);
  });
}

void CudaBackend::rounding_errors(MatrixView in, MatrixView shift, double scale, MutableView sums) {
  with_real_type(in.type, [&](auto entry) {
    sum_columns<decltype(entry), MomentKind::of_rounding>(pool_, stream(), in, shift, scale, {},
                                                          sums);
  });
}

}  // namespace gpupca::detail::cuda
