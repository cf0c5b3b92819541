#pragma once

#include <memory>

#include "gpupca/error.hpp"
#include "gpupca/view.hpp"

#ifdef GPUPCA_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gpupca::bench {

struct DeviceData {
  std::shared_ptr<void> memory;
  MatrixView view;
};

/// Copies from the host or within the current GPU, and waits for it.
inline void copy_to_device([[maybe_unused]] const void* from, [[maybe_unused]] void* to,
                           [[maybe_unused]] std::size_t bytes) {
#ifdef GPUPCA_HAS_CUDA
  if (cudaMemcpy(to, from, bytes, cudaMemcpyDefault) == cudaSuccess &&
      cudaDeviceSynchronize() == cudaSuccess)
    return;
#endif
  throw BackendError("the data cannot be copied to a GPU");
}

/// A copy on the current GPU of a matrix without gaps.
inline DeviceData copied_to_device([[maybe_unused]] MatrixView packed) {
#ifdef GPUPCA_HAS_CUDA
  const std::size_t bytes = packed.rows * packed.cols * size_of(packed.type);
  if (void* address = nullptr; cudaMalloc(&address, bytes) == cudaSuccess) {
    DeviceData copy{{address, cudaFree}, on_device(packed)};
    copy.view.data = address;
    copy_to_device(packed.data, address, bytes);
    return copy;
  }
#endif
  throw BackendError("the data cannot be placed on a GPU");
}

}  // namespace gpupca::bench
