#pragma once

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <memory>
#include <type_traits>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail::cuda {

/// A failure of ours must not surface in the caller's next cudaGetLastError. Nothing else reads
/// that slot here, so an error of the caller's stays in it.
inline cudaError_t taken(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

[[noreturn]] inline void throw_out_of_memory(const char* call, Index bytes = 0) {
  const std::string size = bytes > 0 ? " for " + bytes_text(static_cast<double>(bytes)) : "";
  throw MemoryError(text("the GPU is out of memory in ", call, size), bytes);
}

inline void check(cudaError_t status, const char* call) {
  if (taken(status) == cudaErrorMemoryAllocation) throw_out_of_memory(call);
  if (status != cudaSuccess)
    throw BackendError(text(call, " failed: ", cudaGetErrorString(status)));
}

inline void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw_out_of_memory(call);
  const char* words = nullptr;
  cuGetErrorString(status, &words);
  throw BackendError(text(call, " failed: ", words != nullptr ? words : "unknown error"));
}

inline void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw_out_of_memory(call);
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw BackendError(text("cuBLAS's ", call, " failed: ", cublasGetStatusString(status)));
  }
}

inline void check(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) throw_out_of_memory(call);
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw BackendError(text("cuSOLVER's ", call, " failed with status ", static_cast<int>(status)));
  }
}

inline void check(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw_out_of_memory(call);
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw BackendError(text("cuSPARSE's ", call, " failed: ", cusparseGetErrorString(status)));
}

/// Destroying never throws: after a lost device every call fails.
template <auto kDestroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    const auto status = kDestroy(handle);
    if constexpr (std::is_same_v<decltype(status), const cudaError_t>) taken(status);
  }
};

template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

/// Calls create(&handle, arguments...) and owns the result.
template <class Owner, class Create, class... Arguments>
Owner created(const char* call, Create create, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  check(create(&handle, arguments...), call);
  return Owner(handle);
}

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

inline Stream new_stream() {
  return created<Stream>("cudaStreamCreate", cudaStreamCreateWithFlags, cudaStreamNonBlocking);
}

inline Event new_event() {
  return created<Event>("cudaEventCreate", cudaEventCreateWithFlags, cudaEventDisableTiming);
}

}  // namespace gpupca::detail::cuda
