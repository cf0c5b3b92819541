// Makes fork() safe after OpenMP has started threads, which a child does not inherit.
//
// The runtime is whichever libgomp.so.1 the process loaded first, so it is examined at run time:
// - LLVM's (in conda) restarts itself in the child, and deadlocks if it is paused during the fork.
//   scikit-learn turns that restart off with KMP_INIT_AT_FORK; then the child gets one thread.
// - GCC's from version 9 on must be told to end its threads before the fork.
// - An older one of GCC's (in PyTorch 2.6) cannot be told so, and the child gets one thread.

#include "cpu/forks.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

#include <cstdlib>

#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {
namespace {

/// A function of the library that serves our OpenMP calls, or null.
void* openmp_function(const char* name) {
  Dl_info runtime{};
  if (dladdr(reinterpret_cast<void*>(&omp_get_max_threads), &runtime) == 0) return nullptr;
  void* library = dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : dlsym(library, name);
}

const bool runtime_is_llvms = openmp_function("__kmpc_fork_call") != nullptr;
const auto pause_runtime =
    reinterpret_cast<decltype(&omp_pause_resource_all)>(openmp_function("omp_pause_resource_all"));

thread_local bool child_can_start_threads = true;
bool lost_threads = false;

void before_fork() {
  BlasThreads::before_fork();
  child_can_start_threads = runtime_is_llvms
                                ? std::getenv("KMP_INIT_AT_FORK") == nullptr
                                : pause_runtime != nullptr && pause_runtime(omp_pause_soft) == 0;
}

void in_parent() { BlasThreads::after_fork(false); }

void in_child() {
  BlasThreads::after_fork(true);
  lost_threads = lost_threads || !child_can_start_threads;
}

[[maybe_unused]] const int fork_handlers = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

bool has_lost_its_threads() { return lost_threads; }

}  // namespace gpupca::detail::cpu
