#pragma once

#include <vector>

#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

/// cuSOLVER's `info` words. Each is copied to the host behind its call, and read at the next
/// synchronization, so that no factorization costs one of its own.
class Statuses {
 public:
  explicit Statuses(cudaStream_t stream);

  [[nodiscard]] bool is_full() const { return routines_.size() == kSlots; }
  [[nodiscard]] bool is_empty() const { return routines_.empty(); }
  /// Calls run(info), where `info` is on the device.
  template <class Run>
  void record(const char* routine, const Run& run) {
    int* info = static_cast<int*>(device_.get()) + routines_.size();
    check(cudaMemsetAsync(info, 0, sizeof(int), stream_), "cudaMemsetAsync");
    check(run(info), routine);
    check(cudaMemcpyAsync(static_cast<int*>(host_.get()) + routines_.size(), info, sizeof(int),
                          cudaMemcpyDeviceToHost, stream_),
          "cudaMemcpyAsync");
    routines_.push_back(routine);
  }

  /// After a synchronization: removes and returns the newest status.
  int take_last();
  /// After a synchronization: throws BackendError for the first that is not 0, and forgets all.
  void require_success();
  void forget() noexcept { routines_.clear(); }

 private:
  static constexpr std::size_t kSlots = 64;

  cudaStream_t stream_;
  Owned<void*, cudaFree> device_;
  Owned<void*, cudaFreeHost> host_;
  std::vector<const char*> routines_;
};

}  // namespace gpupca::detail::cuda
