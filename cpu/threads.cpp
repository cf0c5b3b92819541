#include "cpu/threads.hpp"

#include <pthread.h>

namespace gpupca::cpu {
namespace {

std::mutex threaded_blas;

void before_fork() {
  threaded_blas.lock();
  omp_pause_resource_all(omp_pause_soft);
}

void after_fork() { threaded_blas.unlock(); }

}  // namespace

BlasThreads::BlasThreads(int threads) {
  if (threads > 1) turn_ = std::unique_lock(threaded_blas);
  omp_set_num_threads(threads);
}

void prepare_for_forks() {
  [[maybe_unused]] static const int status = pthread_atfork(before_fork, after_fork, after_fork);
}

}  // namespace gpupca::cpu
