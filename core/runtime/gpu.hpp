#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/backend/backend.hpp"
#include "gpupca/context.hpp"

/// A context's CUDA backend, opened on first need and used by one thread at a time. CUDA is never
/// called in a forked child or after `main`, where that is undefined.
struct gpupca::Context::Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  /// Opens the backend if that has not been tried. It does not wait for another thread's turn.
  BackendStatus open(int device, void* stream);
  /// Whether it is open and no other thread is using it.
  [[nodiscard]] bool is_ready();

  /// Bracket a thread's turn, once the backend is open.
  detail::Backend& begin_turn(int host_threads);
  void end_turn() noexcept;
  /// Releases the backend's memory, now or at the end of the turn in progress. It never waits: the
  /// caller may hold a lock, such as Python's, that the other thread's callback needs.
  void release(void* memory) noexcept;

 private:
  [[nodiscard]] bool may_call_cuda() const;
  void release_pending() noexcept;

  std::mutex opening_;
  std::atomic<pid_t> opener_ = 0;  // set once `backend_` is
  std::unique_ptr<detail::Backend> backend_;
  std::string failure_;
  std::recursive_mutex turn_;  // recursive, because a progress callback may use the context
  std::mutex pending_mutex_;
  std::vector<void*> pending_;
};
