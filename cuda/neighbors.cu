// A row's L smallest pairs lie in the L parts of it that have the smallest minima. So one pass
// with many threads to a row finds each part's minimum, and one thread then reads only those parts.

#include <cmath>
#include <cstdint>

#include "core/base/sorted_list.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr int kRunsInPart = 8;
constexpr std::int32_t kNoColumn = INT32_MAX;

/// A list of (key, index) pairs in each row.
struct Pairs {
  Grid<double> keys;
  Grid<std::int32_t> indices;
  __host__ __device__ void insert(Index i, Index length, double key, std::int32_t index) const {
    insert_sorted(&keys(i, 0), &indices(i, 0), length, key, index);
  }
};

/// A part of a row is every `parts`-th run of N columns.
template <class T, int N>
struct Keys {
  Grid<const T> products;
  Grid<const double> offsets;
  Index runs;
  Index parts;

  /// Calls visit(key, column), by ascending columns.
  template <class Visit>
  __host__ __device__ void for_each(Index i, Index part, Visit visit) const {
    Run<T, N> found[kRunsInPart];
    GPUPCA_UNROLL
    for (int r = 0; r < kRunsInPart; ++r) {
      const Index run = part + r * parts;
      found[r] = products.template load<N>(i, N * (run < runs ? run : part));
    }
    GPUPCA_UNROLL
    for (int r = 0; r < kRunsInPart; ++r) {
      const Index j = N * (part + r * parts);
      if (j >= N * runs) continue;
      const Run<double, N> added = offsets.load<N>(0, j);
      GPUPCA_UNROLL
      for (int k = 0; k < N; ++k)
        visit(added.at[k] - 2.0 * found[r].at[k], static_cast<std::int32_t>(j + k));
    }
  }
};

template <class T, int N>
struct FindMinima {
  Keys<T, N> in;
  Pairs minima;
  __host__ __device__ void operator()(Index i, Index part) const {
    double least = HUGE_VAL;
    std::int32_t column = kNoColumn;
    in.for_each(i, part, [&](double key, std::int32_t j) {
      column = key < least ? j : column;
      least = key < least ? key : least;
    });
    minima.keys(i, part) = least;
    minima.indices(i, part) = column;
  }
};

template <class T, int N>
struct MergeBestParts {
  Keys<T, N> in;
  Pairs minima;
  Pairs best;
  Pairs out;
  Index length;
  Index first;
  __host__ __device__ void operator()(Index /*only*/, Index i) const {
    double bound = out.keys(i, length - 1);
    for (Index place = 0; place < length; ++place) {
      best.keys(i, place) = bound;
      best.indices(i, place) = kNoColumn;
    }
    for (Index part = 0; part < in.parts; ++part) {
      if (minima.keys(i, part) > bound) continue;
      best.insert(i, length, minima.keys(i, part), minima.indices(i, part));
      bound = best.keys(i, length - 1);
    }
    for (Index place = 0; place < length && best.indices(i, place) != kNoColumn; ++place) {
      in.for_each(i, best.indices(i, place) / N % in.parts, [&](double key, std::int32_t j) {
        if (key <= bound) out.insert(i, length, key, static_cast<std::int32_t>(first + j));
      });
    }
  }
};

template <class T, int N>
void merge_smallest(Pool& pool, cudaStream_t stream, MatrixView products, MatrixView offsets,
                    Index first, MutableView keys, MutableView indices) {
  const Index rows = products.rows;
  const Index length = keys.cols;
  const Index runs = products.cols / N;
  const Keys<T, N> in{grid<T>(products), grid<double>(offsets), runs, divide_up(runs, kRunsInPart)};
  const bool by_columns = lies_by_columns(products);
  const auto pairs = [](const Scratch& keys, const Scratch& indices, bool transposed) {
    const auto oriented = [&](MutableView view) { return transposed ? view.transposed() : view; };
    return Pairs{grid<double>(oriented(keys.view())), grid<std::int32_t>(oriented(indices.view()))};
  };
  const Index lines = by_columns ? in.parts : rows;
  const Scratch least(pool, ElementType::float64, lines, rows * in.parts / lines);
  const Scratch columns(pool, ElementType::int32, lines, rows * in.parts / lines);
  const Scratch best_keys(pool, ElementType::float64, rows, length);
  const Scratch best_columns(pool, ElementType::int32, rows, length);
  const Pairs minima = pairs(least, columns, by_columns);
  if constexpr (N == 1) {
    for_each_entry(stream, rows, in.parts, by_columns, FindMinima<T, N>{in, minima});
  } else {
    for_each_item(stream, rows, in.parts, FindMinima<T, N>{in, minima});
  }
  for_each_item(stream, 1, rows,
                MergeBestParts<T, N>{in,
                                     minima,
                                     pairs(best_keys, best_columns, false),
                                     {grid<double>(keys), grid<std::int32_t>(indices)},
                                     length,
                                     first});
}

}  // namespace

void CudaBackend::keep_smallest(MatrixView products, MatrixView offsets, Index first,
                                MutableView keys, MutableView indices) {
  const auto run = [&](auto entry) {
    using T = decltype(entry);
    const Index wide =
        aligned(products) && aligned(offsets) ? products.cols / kWide<T> * kWide<T> : 0;
    wide_then_rest<kWide<T>>(wide, products.cols, [&](auto n, Index col, Index count) {
      merge_smallest<T, n>(pool_, stream(), products.col_range(col, count),
                           offsets.col_range(col, count), first + col, keys, indices);
    });
  };
  if (products.type == ElementType::int32) return run(std::int32_t{});
  with_real_type(products.type, run);
}

}  // namespace gpupca::detail::cuda
