#pragma once

// Matrices as device code sees them. A kernel that is bound by memory takes N neighboring entries
// of a row at a time, in one 16-byte load; with N = 1 it serves any layout and alignment.

#include <cstdint>
#include <type_traits>

#include "cuda/for_each.hpp"

// An array stays in registers only if the loops over it are unrolled.
#ifdef __CUDA_ARCH__
#define GPUPCA_UNROLL _Pragma("unroll")
#else
#define GPUPCA_UNROLL
#endif

namespace gpupca::detail::cuda {

inline constexpr int kLoadBytes = 16;
template <class T>
inline constexpr int kWide = kLoadBytes / sizeof(T);

template <class T, int N>
struct alignas(std::min<int>(kLoadBytes, N * sizeof(T))) Run {
  T at[N];
};

template <class T>
struct Grid {
  using Entry = std::remove_const_t<T>;

  T* data;
  Index row_stride;
  Index col_stride;

  __host__ __device__ T& operator()(Index i, Index j) const {
    return data[i * row_stride + j * col_stride];
  }
  /// Entries j to j + N - 1 of row i. Unless N is 1, the view must be `aligned`.
  template <int N>
  __host__ __device__ Run<Entry, N> load(Index i, Index j) const {
    if constexpr (N == 1) {
      return {{(*this)(i, j)}};
    } else {
      return *reinterpret_cast<const Run<Entry, N>*>(data + i * row_stride + j);
    }
  }
  template <int N>
  __host__ __device__ void store(Index i, Index j, const Run<Entry, N>& run) const {
    if constexpr (N == 1) {
      (*this)(i, j) = run.at[0];
    } else {
      static_assert(sizeof(run) == kLoadBytes);
#ifdef __CUDA_ARCH__  // which would otherwise split some of these stores
      __stwb(reinterpret_cast<uint4*>(data + i * row_stride + j), std::bit_cast<uint4>(run));
#else
      *reinterpret_cast<Run<Entry, N>*>(data + i * row_stride + j) = run;
#endif
    }
  }
};

/// An empty view gives a null grid.
template <class T, class Void>
auto grid(BasicView<Void> view) {
  using Entry = std::conditional_t<std::is_const_v<Void>, const T, T>;
  void* data = view.empty() ? nullptr : const_cast<void*>(address_in_kernel(view));
  return Grid<Entry>{static_cast<Entry*>(data), view.row_stride, view.col_stride};
}

/// Whether each row is contiguous and starts at a multiple of 16 bytes.
inline bool aligned(MatrixView view) {
  return view.col_stride == 1 && reinterpret_cast<std::uintptr_t>(view.data) % kLoadBytes == 0 &&
         (view.rows == 1 || view.row_stride * size_of(view.type) % kLoadBytes == 0);
}

inline bool aligned(const Centered& a) {
  return aligned(a.raw) && (a.terms.empty() || a.features_are_rows || aligned(a.terms));
}

/// Calls launch(N, first, count) for the first `wide` of `cols` columns, and with N = 1 for the
/// others. N is an integral constant.
template <int N, class Launch>
void wide_then_rest(Index wide, Index cols, const Launch& launch) {
  if (wide > 0) launch(std::integral_constant<int, N>(), 0, wide);
  if (wide < cols) launch(std::integral_constant<int, 1>(), wide, cols - wide);
}

/// A Centered matrix with entries of type From, evaluated in the type of its terms.
template <class From, class To>
struct CenteredGrid {
  explicit CenteredGrid(const Centered& a)
      : raw(grid<From>(a.raw)),
        terms(grid<To>(a.terms)),
        roots(grid<double>(a.roots)),
        features_are_rows(a.features_are_rows) {}

  /// `entries` are raw.load(i, j). They are passed in so that several loads can be in flight.
  template <int N>
  __host__ __device__ Run<To, N> center(const Run<From, N>& entries, Index i, Index j) const {
    Run<To, N> out;
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) out.at[k] = static_cast<To>(entries.at[k]);
    if constexpr (std::is_floating_point_v<To>) {
      if (terms.data == nullptr) return out;
      const Run<To, N> shift = term<N>(Centered::kShift, i, j);
      const Run<To, N> rest = term<N>(Centered::kRest, i, j);
      const Run<To, N> scale = term<N>(Centered::kScale, i, j);
      GPUPCA_UNROLL
      for (int k = 0; k < N; ++k)
        out.at[k] = ((out.at[k] - shift.at[k]) - rest.at[k]) * scale.at[k];
      if (roots.data == nullptr) return out;
      GPUPCA_UNROLL
      for (int k = 0; k < N; ++k)
        out.at[k] *= static_cast<To>(roots.data[features_are_rows ? j + k : i]);
    }
    return out;
  }

  template <int N>
  __host__ __device__ Run<To, N> term(Index which, Index i, Index j) const {
    if (!features_are_rows) return terms.template load<N>(which, j);
    Run<To, N> same;
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) same.at[k] = terms(which, i);
    return same;
  }

  Grid<const From> raw;
  Grid<const To> terms;
  Grid<const double> roots;
  bool features_are_rows;
};

}  // namespace gpupca::detail::cuda
