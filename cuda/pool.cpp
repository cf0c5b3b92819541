#include "cuda/pool.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace gpupca::detail::cuda {

Pool::Pool(int device, cudaStream_t stream, MemoryMeter* const& meter)
    : meter_(meter), stream_(stream) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device),
        "cudaDeviceGetAttribute");
  if (supported == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  pool_ = created<decltype(pool_)>("cudaMemPoolCreate", cudaMemPoolCreate, &properties);
  // By default a pool hands its memory back at every synchronization.
  std::uint64_t threshold = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &threshold),
        "cudaMemPoolSetAttribute");
}

void* Pool::allocate(Index bytes) {
  void* memory = nullptr;
  const std::size_t size = std::max<Index>(bytes, 1);
  const cudaError_t status = pool_ ? cudaMallocFromPoolAsync(&memory, size, pool_.get(), stream_)
                                   : cudaMalloc(&memory, size);
  if (taken(status) == cudaErrorMemoryAllocation) throw_out_of_memory("cudaMalloc", bytes);
  check(status, "cudaMalloc");
  return memory;
}

void Pool::release(void* memory) noexcept {
  taken(pool_ ? cudaFreeAsync(memory, stream_) : cudaFree(memory));
}

Index Pool::attribute(cudaMemPoolAttr which) const noexcept {
  std::uint64_t bytes = 0;
  if (pool_) taken(cudaMemPoolGetAttribute(pool_.get(), which, &bytes));
  return static_cast<Index>(bytes);
}

Index Pool::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<Index>(free) + attribute(cudaMemPoolAttrReservedMemCurrent) -
         attribute(cudaMemPoolAttrUsedMemCurrent);
}

void Pool::trim(Index spare) noexcept {
  const Index kept = attribute(cudaMemPoolAttrUsedMemCurrent) + spare;
  if (attribute(cudaMemPoolAttrReservedMemCurrent) <= kept) return;
  taken(cudaStreamSynchronize(stream_));  // until then, released memory counts as in use
  taken(cudaMemPoolTrimTo(pool_.get(), kept));
}

}  // namespace gpupca::detail::cuda
