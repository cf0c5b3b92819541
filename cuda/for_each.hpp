#pragma once

// All device code is Thrust's for_each, so it also compiles for Thrust's host system.

#include <cuda_runtime_api.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>

#include "core/backend/backend.hpp"
#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
inline auto policy(cudaStream_t stream) { return thrust::cuda::par_nosync.on(stream); }
inline const void* address_in_kernel(MatrixView view) { return view.data; }
#else
/// A host build links these to its stand-in for the device, which orders and polices the accesses.
void before_kernel(cudaStream_t stream);
const void* address_in_kernel(MatrixView view);
inline auto policy(cudaStream_t stream) {
  before_kernel(stream);
  return thrust::device;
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
struct AtIndex {
  Body body;
  Index inner;
  bool by_columns;

  __host__ __device__ void operator()(Index index) const {
    const Index outer = index / inner;
    const Index rest = index - outer * inner;
    body(by_columns ? rest : outer, by_columns ? outer : rest);
  }
};

/// Queues body(i, j) for all i < rows and j < cols. Neighboring threads take neighboring j, or i
/// if `by_columns`; choose the one that lies closer in memory.
template <class Body>
void for_each_entry(cudaStream_t stream, Index rows, Index cols, bool by_columns, Body body) {
  try {
    thrust::for_each_n(policy(stream), thrust::counting_iterator<Index>(0), rows * cols,
                       AtIndex<Body>{body, by_columns ? rows : cols, by_columns});
  } catch (const thrust::system_error& error) {
    throw BackendError(text("a kernel failed: ", error.what()));
  }
}

}  // namespace gpupca::detail::cuda
