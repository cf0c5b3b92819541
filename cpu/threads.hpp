#pragma once

#include <omp.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "core/base/arithmetic.hpp"
#include "core/base/memory_meter.hpp"

namespace gpupca::detail::cpu {

/// The least work that repays waking threads: about 15 microseconds.
inline constexpr double kFlopGrain = 8e5;
inline constexpr double kEntryGrain = 8e4;

/// While it lives, the Scratch that this thread and its run_parts make is counted in `meter`.
class ScratchScope {
 public:
  explicit ScratchScope(MemoryMeter* meter) : outer_(std::exchange(current, meter)) {}
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;
  ~ScratchScope() { current = outer_; }

  static inline thread_local MemoryMeter* current = nullptr;

 private:
  MemoryMeter* outer_;
};

struct Range {
  Index first;
  Index count;
};

/// One of `parts` near-equal pieces of [0, total), cut at multiples of `unit`. It may be empty.
inline Range part_of(Index total, int part, int parts, Index unit = 1) {
  const auto cut = [&](Index at) {
    return std::min(total, divide_up(total, unit) * at / parts * unit);
  };
  return {cut(part), cut(part + 1) - cut(part)};
}

/// Runs body(0) to body(parts - 1) in parallel. Work is split by part and not by thread, so the
/// result is the same when OpenMP grants fewer threads.
template <class Body>
void run_parts(int parts, const Body& body) {
  if (parts == 1) return body(0);
  std::exception_ptr failure;
  MemoryMeter* const meter = ScratchScope::current;
#pragma omp parallel for num_threads(parts) schedule(static)
  for (int part = 0; part < parts; ++part) {
    try {
      const ScratchScope scope(meter);
      body(part);
    } catch (...) {
#pragma omp critical(gpupca_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// Sets the threads of the BLAS and LAPACK calls that this thread makes while it lives.
///
/// OpenMP's count belongs to the calling thread, so nothing changes for the rest of the process.
/// OpenBLAS resizes shared buffers when that count changes, so threaded calls take turns.
/// Throws MemoryError if a limit on the address space leaves no room for those buffers.
class BlasThreads {
 public:
  explicit BlasThreads(int threads);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() { omp_set_num_threads(before_); }

  /// Bracket a fork(), so that the child inherits no lock that another thread holds.
  static void before_fork();
  static void after_fork(bool in_child);

 private:
  /// One of the limited number of places for threads that are inside OpenBLAS.
  struct Caller {
    Caller();
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    ~Caller();
  };

  int before_ = omp_get_max_threads();
  std::unique_lock<std::mutex> lock_;
  Caller caller_;
};

}  // namespace gpupca::detail::cpu
