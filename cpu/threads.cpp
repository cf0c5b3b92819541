#include "cpu/threads.hpp"

#include <semaphore.h>

#include "core/base/machine_limits.hpp"
#include "core/base/openblas.hpp"
#include "core/base/text.hpp"
#include "gpupca/context.hpp"

namespace gpupca::detail::cpu {
namespace {

/// OpenBLAS has two buffers for each thread that it was built for. Its own threads may hold half of
/// them, and each caller takes one more. A few are left for other users of it in the process.
constexpr int kMostBlasCallers = kMostOpenBlasThreads - 4;

std::mutex threaded_blas;
sem_t free_blas_callers;
[[maybe_unused]] const int blas_callers_ready = sem_init(&free_blas_callers, 0, kMostBlasCallers);

/// The threads that OpenBLAS mapped a buffer for when it was loaded.
const int buffered_threads = std::min(omp_get_max_threads(), kMostOpenBlasThreads);

/// Whether there is room for the buffers that OpenBLAS may map for the calls that are under way.
void require_room_for_blas(int threads) {
  if (!std::isfinite(address_space_limit())) return;
  int free_callers = 0;
  sem_getvalue(&free_blas_callers, &free_callers);
  const int buffers = kMostBlasCallers - free_callers + std::max(0, threads - buffered_threads);
  if (has_room_for_openblas(buffers)) return;
  throw MemoryError(
      text("the limit on this process's memory (ulimit -v or -d) leaves no room for the ",
           bytes_text(to_double(buffers * kOpenBlasBufferBytes)), " that OpenBLAS maps as buffers"),
      machine_memory() + buffers * kOpenBlasBufferBytes);
}

}  // namespace

BlasThreads::Caller::Caller() {
  while (sem_wait(&free_blas_callers) != 0) {  // a signal has interrupted the wait
  }
}

BlasThreads::Caller::~Caller() { sem_post(&free_blas_callers); }

BlasThreads::BlasThreads(int threads)
    : lock_(threads > 1 ? std::unique_lock(threaded_blas) : std::unique_lock<std::mutex>()) {
  threads = std::min(threads, kMostOpenBlasThreads);
  require_room_for_blas(threads);
  omp_set_num_threads(threads);
}

void BlasThreads::before_fork() { threaded_blas.lock(); }

void BlasThreads::after_fork(bool in_child) {
  if (in_child) sem_init(&free_blas_callers, 0, kMostBlasCallers);
  threaded_blas.unlock();
}

}  // namespace gpupca::detail::cpu
