#include "core/runtime/gpu.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/backend/cuda_loader.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

std::atomic<bool> is_exiting = false;

/// Call it after CUDA has started. CUDA's libraries register exit handlers whenever they load more
/// code, and the main thread's objects are destroyed before any of those runs. The handler here
/// serves a program whose main thread never uses the GPU.
void watch_for_exit() {
  struct Watch {
    ~Watch() { is_exiting = is_exiting || gettid() == getpid(); }
  };
  thread_local const Watch watch;
  [[maybe_unused]] static const int registered = std::atexit([] { is_exiting = true; });
}

/// The operating system takes its memory back. Until then it stays in a list, so that leak checkers
/// do not report it.
void abandon(Backend* backend) {
  struct Node {
    Backend* backend;
    Node* next;
  };
  static std::atomic<Node*> list = nullptr;
  if (backend == nullptr) return;
  auto* node = new (std::nothrow) Node{backend, nullptr};
  if (node != nullptr) node->next = list.exchange(node);
}

}  // namespace

Context::Gpu::~Gpu() {
  if (may_call_cuda()) {
    release_pending();
  } else {
    abandon(backend_.release());
  }
}

bool Context::Gpu::may_call_cuda() const {
  return opener_ != 0 && !is_exiting && opener_ == getpid();
}

BackendStatus Context::Gpu::open(int device, void* stream) {
  if (is_exiting) return {false, "the process is ending"};
  if (opener_ == 0) {
    const std::lock_guard lock(opening_);
    try {
      if (opener_ == 0 && failure_.empty()) {
        backend_ = load_cuda_backend(device, stream);
        opener_ = getpid();
        watch_for_exit();
      }
    } catch (const MemoryError& error) {  // which may pass
      return {false, error.what()};
    } catch (const Error& error) {
      failure_ = error.what();
    }
    if (opener_ == 0) return {false, failure_};
  }
  if (!may_call_cuda()) return {false, "this process was forked after CUDA had started"};
  return {true, backend_->description()};
}

bool Context::Gpu::is_ready() {
  return may_call_cuda() && std::unique_lock(turn_, std::try_to_lock).owns_lock();
}

Backend& Context::Gpu::begin_turn(int host_threads) {
  watch_for_exit();
  std::unique_lock lock(turn_);
  backend_->enter(host_threads);
  lock.release();
  return *backend_;
}

void Context::Gpu::end_turn() noexcept {
  release_pending();
  backend_->leave();
  turn_.unlock();
}

void Context::Gpu::release(void* memory) noexcept {
  if (!may_call_cuda()) return;
  {
    const std::lock_guard lock(pending_mutex_);
    pending_.push_back(memory);
  }
  if (const std::unique_lock turn(turn_, std::try_to_lock); turn) release_pending();
}

void Context::Gpu::release_pending() noexcept {
  const std::lock_guard lock(pending_mutex_);
  for (void* memory : pending_) backend_->release(memory);
  pending_.clear();
}

}  // namespace gpupca
