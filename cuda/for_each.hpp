#pragma once

// All device code is a function of two indices, whose calls do not depend on one another. So it
// also compiles for the host, where the CUDA mock runs it.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "core/backend/backend.hpp"
#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

#ifdef __CUDACC__
inline const void* address_in_kernel(MatrixView view) { return view.data; }

inline constexpr unsigned kBlockThreads = 256;

template <class Body>
__global__ void __launch_bounds__(kBlockThreads) run_items(Body body, Index outer, Index inner) {
  const Index j = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (j >= inner) return;
  const Index step = Index{gridDim.y} * blockDim.y;
  for (Index i = Index{blockIdx.y} * blockDim.y + threadIdx.y; i < outer; i += step) body(i, j);
}

/// Queues body(i, j) for all i < outer and j < inner. Neighboring threads take neighboring j.
/// Thrust's for_each would need a 64-bit division for each call, and takes an error that the
/// caller's code has left in cudaGetLastError for its own.
template <class Body>
void for_each_item(cudaStream_t stream, Index outer, Index inner, Body body) {
  const auto width = std::bit_ceil(static_cast<unsigned>(std::min<Index>(inner, 32)));
  const dim3 block(width, kBlockThreads / width);
  const dim3 blocks(divide_up(inner, block.x), std::min<Index>(divide_up(outer, block.y), 65535));
  void* arguments[] = {&body, &outer, &inner};
  check(cudaLaunchKernel(run_items<Body>, blocks, block, arguments, 0, stream), "a kernel");
}
#else
/// A host build links these to its stand-in for the device, which polices the accesses and calls
/// row(i, is_reversed) in a shuffled order.
const void* address_in_kernel(MatrixView view);
void run_kernel(cudaStream_t stream, Index outer, const std::function<void(Index, bool)>& row);

template <class Body>
void for_each_item(cudaStream_t stream, Index outer, Index inner, const Body& body) {
  run_kernel(stream, outer, [&](Index i, bool is_reversed) {
    for (Index j = 0; j < inner; ++j) body(i, is_reversed ? inner - 1 - j : j);
  });
}
#endif

/// A matrix as device code sees it.
template <class T>
struct Grid {
  T* data;
  Index row_stride;
  Index col_stride;

  __host__ __device__ T& operator()(Index i, Index j) const {
    return data[i * row_stride + j * col_stride];
  }
};

template <class T, class Void>
auto grid(BasicView<Void> view) {
  using Entry = std::conditional_t<std::is_const_v<Void>, const T, T>;
  return Grid<Entry>{static_cast<Entry*>(const_cast<void*>(address_in_kernel(view))),
                     view.row_stride, view.col_stride};
}

template <class Body>
struct Swapped {
  Body body;
  __host__ __device__ void operator()(Index j, Index i) const { body(i, j); }
};

/// Queues body(i, j) for all i < rows and j < cols. Neighboring threads take neighboring j, or i
/// if `by_columns`; choose the one that lies closer in memory.
template <class Body>
void for_each_entry(cudaStream_t stream, Index rows, Index cols, bool by_columns, Body body) {
  by_columns ? for_each_item(stream, cols, rows, Swapped<Body>{body})
             : for_each_item(stream, rows, cols, body);
}

}  // namespace gpupca::detail::cuda
