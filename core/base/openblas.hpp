#pragma once

#include <dlfcn.h>
#include <sys/mman.h>

#include "gpupca/view.hpp"

/// The limits of OpenBLAS as Debian builds it.
namespace gpupca::detail::cpu {

inline constexpr int kMostOpenBlasThreads = 64;
inline constexpr Index kOpenBlasBufferBytes = Index{128} << 20;

/// Whether so many more of its buffers can be mapped, or the BLAS is another one. OpenBLAS itself
/// retries a failed mapping forever.
inline bool has_room_for_openblas(int buffers) {
  const std::size_t bytes = buffers * kOpenBlasBufferBytes + (Index{8} << 20);  // and to spare
  void* probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (probe != MAP_FAILED) return munmap(probe, bytes) == 0;
  return dlsym(RTLD_DEFAULT, "openblas_get_config") == nullptr;
}

}  // namespace gpupca::detail::cpu
