#pragma once

#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>

#include "core/backend/backend.hpp"
#include "gpupca/context.hpp"

/// A context's CUDA backend, opened on first need.
struct gpupca::Context::Gpu {
  std::recursive_mutex mutex;  // recursive, because a progress callback may use the context
  bool tried = false;
  std::unique_ptr<detail::Backend> backend;
  std::string failure;
};

namespace gpupca::detail {

/// Holds one of a context's backends for the length of a call. For CUDA, it locks the GPU.
class BackendGuard {
 public:
  /// `kind` is cpu or cuda. Throws BackendError if CUDA is not available.
  BackendGuard(const Context& context, BackendKind kind);
  BackendGuard(const BackendGuard&) = delete;
  BackendGuard& operator=(const BackendGuard&) = delete;
  ~BackendGuard() { backend_->leave(); }

  [[nodiscard]] Backend& backend() const { return *backend_; }

  /// The backend that the context and the views leave no choice about, or automatic. Throws
  /// InputError for a view marked as on the device that is not, or that meets the CPU backend.
  static BackendKind required_by(const Context& context, std::initializer_list<MatrixView> views);

  /// Whether the context has paid for CUDA's start-up already.
  static bool cuda_is_open(const Context& context);

 private:
  std::unique_ptr<Backend> host_;
  std::unique_lock<std::recursive_mutex> lock_;
  Backend* backend_;
};

}  // namespace gpupca::detail
