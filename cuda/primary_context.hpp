#pragma once

#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

/// A device's primary context: the one that the runtime API uses, and so the caller's code too.
///
/// It is pushed on a thread's stack of contexts and popped again. To restore the device before
/// with cudaSetDevice would start GPU 0 for a thread that has none, which takes half a gigabyte
/// there, or fails if another process has that GPU to itself.
class PrimaryContext {
 public:
  /// Starts the context, for the rest of the process, and pushes it.
  explicit PrimaryContext(int device) {
    CUdevice handle = 0;
    check(cuDeviceGet(&handle, device), "cuDeviceGet");
    check(cuDevicePrimaryCtxRetain(&context_, handle), "starting the GPU");
    push();
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() {
    while (depth_ > 0) pop();
  }

  /// If this fails, so does the next call, which reports it.
  void push() noexcept { depth_ += cuCtxPushCurrent(context_) == CUDA_SUCCESS ? 1 : 0; }
  void pop() noexcept {
    if (depth_ == 0) return;
    --depth_;
    CUcontext popped = nullptr;
    static_cast<void>(cuCtxPopCurrent(&popped));
  }
  [[nodiscard]] int depth() const { return depth_; }

 private:
  CUcontext context_ = nullptr;
  int depth_ = 0;
};

}  // namespace gpupca::detail::cuda
