#include "cuda/statuses.hpp"

#include <utility>

namespace gpupca::detail::cuda {

Statuses::Statuses(cudaStream_t stream)
    : stream_(stream),
      device_(created<decltype(device_)>("cudaMalloc", cudaMalloc, kSlots * sizeof(int))),
      host_(created<decltype(host_)>("cudaHostAlloc", cudaHostAlloc, kSlots * sizeof(int),
                                     cudaHostAllocDefault)) {}

int Statuses::take_last() {
  routines_.pop_back();
  return static_cast<const int*>(host_.get())[routines_.size()];
}

void Statuses::require_success() {
  const std::vector<const char*> routines = std::exchange(routines_, {});
  for (std::size_t i = 0; i < routines.size(); ++i) {
    const int info = static_cast<const int*>(host_.get())[i];
    if (info != 0)
      throw BackendError(text("cuSOLVER's ", routines[i], " failed with info = ", info));
  }
}

}  // namespace gpupca::detail::cuda
