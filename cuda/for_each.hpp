#pragma once

// All device code is a function of two indices, whose calls do not depend on one another. So it
// also compiles for the host, where the CUDA mock runs it.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "core/backend/backend.hpp"
#include "core/base/arithmetic.hpp"
#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

#ifdef __CUDACC__
inline const void* address_in_kernel(MatrixView view) { return view.data; }

/// Three such blocks on a multiprocessor leave each thread the 168 registers that slicing needs.
inline constexpr unsigned kBlockThreads = 128;

template <class Body>
__global__ void __launch_bounds__(kBlockThreads, 3) run_items(Body body, Index outer, Index inner) {
  const Index i = (Index{blockIdx.z} * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  const Index j = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < outer && j < inner) body(i, j);
}

/// Queues body(i, j) for all i < outer and j < inner. Neighboring threads take neighboring j.
/// Thrust's for_each would need a 64-bit division for each call, and takes an error that the
/// caller's code has left in cudaGetLastError for its own.
template <class Body>
void for_each_item(cudaStream_t stream, Index outer, Index inner, Body body) {
  const auto width = std::bit_ceil(static_cast<unsigned>(std::min<Index>(inner, 32)));
  const dim3 block(width, std::min<Index>(kBlockThreads / width, outer));
  const Index down = divide_up(outer, block.y);
  const Index layers = divide_up(down, 65535);  // a grid's greatest height
  const dim3 blocks(divide_up(inner, block.x), divide_up(down, layers), layers);
  void* arguments[] = {&body, &outer, &inner};
  check(cudaLaunchKernel(run_items<Body>, blocks, block, arguments, 0, stream), "a kernel");
}
#else
/// A host build links these to its stand-in for the device, which polices the accesses and calls
/// row(i, is_reversed) in a shuffled order.
const void* address_in_kernel(MatrixView view);
void run_kernel(cudaStream_t stream, Index outer, Index inner,
                const std::function<void(Index, bool)>& row);

template <class Body>
void for_each_item(cudaStream_t stream, Index outer, Index inner, const Body& body) {
  run_kernel(stream, outer, inner, [&](Index i, bool is_reversed) {
    for (Index j = 0; j < inner; ++j) body(i, is_reversed ? inner - 1 - j : j);
  });
}
#endif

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
