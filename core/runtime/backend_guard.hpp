#pragma once

#include <initializer_list>
#include <memory>

#include "core/backend/backend.hpp"
#include "gpupca/context.hpp"

namespace gpupca::detail {

/// Holds one of a context's backends for the length of a call. For CUDA, it locks the GPU.
class BackendGuard {
 public:
  /// `kind` is cpu or cuda. Throws BackendError if CUDA is not available.
  BackendGuard(const Context& context, BackendKind kind);
  BackendGuard(const BackendGuard&) = delete;
  BackendGuard& operator=(const BackendGuard&) = delete;
  ~BackendGuard();

  [[nodiscard]] Backend& backend() const { return *backend_; }

  /// The backend that the context and the views leave no choice about, or automatic. Throws
  /// InputError for a view marked as on the device that is not, or that meets the CPU backend.
  static BackendKind required_by(const Context& context, std::initializer_list<MatrixView> views);

  /// Whether the GPU could start at once: CUDA has started, and no other thread is using it.
  static bool cuda_is_ready(const Context& context);

 private:
  std::unique_ptr<Backend> host_;
  std::shared_ptr<Context::Gpu> gpu_;
  Backend* backend_;
};

}  // namespace gpupca::detail
