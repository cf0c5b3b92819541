#include "cpu/threads.hpp"

namespace gpupca::cpu {
namespace {

std::mutex threaded_blas;

}  // namespace

BlasThreads::BlasThreads(int threads) {
  if (threads > 1) turn_ = std::unique_lock(threaded_blas);
  omp_set_num_threads(threads);
}

void BlasThreads::before_fork() { threaded_blas.lock(); }

void BlasThreads::after_fork(bool /*in_child*/) { threaded_blas.unlock(); }

}  // namespace gpupca::cpu
