#include <cstdint>

#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

namespace gpupca::detail::cuda {
namespace {

/// Below this size, a second launch for the last columns costs more than wide loads save.
constexpr Index kLeastWideEntries = 1 << 18;

/// The leading columns of `out` that are worth taking N at a time.
Index wide_columns(MatrixView out, bool are_aligned, Index n) {
  const bool pays = out.cols % n == 0 || out.rows * out.cols >= kLeastWideEntries;
  return are_aligned && aligned(out) && pays ? out.cols / n * n : 0;
}

template <class T, int N>
struct Zero {
  Grid<T> out;
  __host__ __device__ void operator()(Index i, Index run) const {
    out.store(i, N * run, Run<T, N>{});
  }
};

template <class From, class To, int N>
struct Convert {
  CenteredGrid<From, To> in;
  Grid<To> out;
  __host__ __device__ void operator()(Index i, Index run) const {
    const Index j = N * run;
    out.store(i, j, in.center(in.raw.template load<N>(i, j), i, j));
  }
};

template <class T, int N>
struct Accumulate {
  Grid<const T> in;
  Grid<double> total;
  __host__ __device__ void operator()(Index i, Index run) const {
    const Run<T, N> added = in.template load<N>(i, N * run);
    Run<double, N> sums = total.load<N>(i, N * run);
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) sums.at[k] += added.at[k];
    total.store(i, N * run, sums);
  }
};

/// A run that starts on or below the diagonal is written whole.
template <class From, class To, int N>
struct CenterCrossProduct {
  Grid<const From> in;
  Grid<const double> terms;  // u, v, f, g, w
  Grid<To> out;
  Index first;
  __host__ __device__ void operator()(Index i, Index run) const {
    const Index j = first + N * run;
    if (j > i) return;
    const Run<From, N> sums = in.template load<N>(i, j);
    Run<double, N> t[5];
    GPUPCA_UNROLL
    for (int term = 0; term < 5; ++term) t[term] = terms.load<N>(term, j);
    Run<To, N> centered;
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) {
      const double integer = sums.at[k] - terms(0, i) * t[1].at[k] - terms(1, i) * t[0].at[k];
      const double rest = terms(2, i) * t[3].at[k] + terms(3, i) * t[2].at[k];
      centered.at[k] = static_cast<To>((integer - rest) * terms(4, i) * t[4].at[k]);
    }
    out.store(i, j, centered);
  }
};

template <class Estimate, class T>
struct ReplaceGaps {
  Grid<const std::uint8_t> gaps;
  Grid<Estimate> estimates;
  Grid<T> data;
  __host__ __device__ void operator()(Index i, Index j) const {
    const T old = data(i, j);
    const T value = gaps(i, j) != 0 ? static_cast<T>(estimates(i, j)) : old;
    data(i, j) = value;
    estimates(i, j) = static_cast<Estimate>(value - old);
  }
};

template <class T>
struct Mirror {
  Grid<T> symmetric;
  __host__ __device__ void operator()(Index i, Index j) const {
    if (j > i) symmetric(i, j) = symmetric(j, i);
  }
};

template <class T>
struct FillRandom {
  Random random;
  double size;
  Index cols;
  Grid<T> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    out(i, j) = static_cast<T>(size * random.after(i * cols + j).next());
  }
};

template <class From, class To>
void convert_rows(cudaStream_t stream, const Centered& in, MutableView out) {
  constexpr int kRun = kWide<To>;
  wide_then_rest<kRun>(
      wide_columns(out, aligned(in), kRun), out.cols, [&](auto n, Index first, Index count) {
        for_each_item(stream, out.rows, count / n,
                      Convert<From, To, n>{CenteredGrid<From, To>(in.col_range(first, count)),
                                           grid<To>(out.col_range(first, count))});
      });
}

}  // namespace

void CudaBackend::zero(MutableView out) {
  const Index size = size_of(out.type);
  const MutableView bytes{out.data,        ElementType::uint8,    out.rows,
                          out.cols * size, out.row_stride * size, 1,
                          out.memory};
  wide_then_rest<kLoadBytes>(
      wide_columns(bytes, true, kLoadBytes), bytes.cols, [&](auto n, Index first, Index count) {
        for_each_item(stream(), out.rows, count / n,
                      Zero<std::uint8_t, n>{grid<std::uint8_t>(bytes.col_range(first, count))});
      });
}

void CudaBackend::convert(const Centered& in, MutableView out) {
  if (lies_by_columns(out) && !lies_by_columns(out.transposed()))
    return convert(in.transposed(), out.transposed());
  with_element_type(in.raw.type, [&](auto entry) {
    using From = decltype(entry);
    if (out.type == ElementType::float32) return convert_rows<From, float>(stream(), in, out);
    if (out.type == ElementType::float64) return convert_rows<From, double>(stream(), in, out);
    if (out.type == ElementType::uint8) return convert_rows<From, std::uint8_t>(stream(), in, out);
    return convert_rows<From, From>(stream(), in, out);
  });
}

void CudaBackend::accumulate(MatrixView in, MutableView total) {
  with_element_type(in.type, [&](auto entry) {
    using T = decltype(entry);
    wide_then_rest<2>(
        wide_columns(total, aligned(in), 2), in.cols, [&](auto n, Index first, Index count) {
          for_each_item(stream(), in.rows, count / n,
                        Accumulate<T, n>{grid<T>(in.col_range(first, count)),
                                         grid<double>(total.col_range(first, count))});
        });
  });
}

void CudaBackend::replace_gaps(MatrixView gaps, MutableView estimates, MutableView data) {
  with_real_type(estimates.type, [&](auto estimate) {
    with_real_type(data.type, [&](auto entry) {
      using Estimate = decltype(estimate);
      using T = decltype(entry);
      for_each_item(stream(), data.rows, data.cols,
                    ReplaceGaps<Estimate, T>{grid<std::uint8_t>(gaps), grid<Estimate>(estimates),
                                             grid<T>(data)});
    });
  });
}

void CudaBackend::fill_random(Random random, double size, MutableView out) {
  with_real_type(out.type, [&](auto entry) {
    using T = decltype(entry);
    for_each_item(stream(), out.rows, out.cols,
                  FillRandom<T>{random, size, out.cols, grid<T>(out)});
  });
}

bool CudaBackend::mirror(MutableView symmetric) {
  with_real_type(symmetric.type, [&](auto entry) {
    using T = decltype(entry);
    for_each_item(stream(), symmetric.rows, symmetric.rows, Mirror<T>{grid<T>(symmetric)});
  });
  return true;
}

void CudaBackend::center_cross_product(MatrixView in, MatrixView terms, MutableView out) {
  const auto run = [&](auto from) {
    with_real_type(out.type, [&](auto to) {
      using From = decltype(from);
      using To = decltype(to);
      constexpr int kRun = kWide<To>;
      wide_then_rest<kRun>(wide_columns(out, aligned(in) && aligned(terms), kRun), out.cols,
                           [&](auto n, Index first, Index count) {
                             for_each_item(
                                 stream(), in.rows, count / n,
                                 CenterCrossProduct<From, To, n>{
                                     grid<From>(in), grid<double>(terms), grid<To>(out), first});
                           });
    });
  };
  if (in.type == ElementType::int32) return run(std::int32_t{});
  with_real_type(in.type, run);
}

}  // namespace gpupca::detail::cuda
