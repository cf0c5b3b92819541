#pragma once

#include "gpupca/context.hpp"
#include "gpupca/matrix.hpp"

namespace gpupca::detail {

/// Copies a caller's matrix, wherever it lies.
void copy_to_host(const Context& context, MatrixView callers, MutableView out);

/// One matrix kept on a context's GPU between calls.
class DeviceCopy {
 public:
  explicit DeviceCopy(const Context& context) : context_(context.without_progress()) {}
  DeviceCopy(const DeviceCopy&) = delete;
  DeviceCopy& operator=(const DeviceCopy&) = delete;
  ~DeviceCopy();

  /// Sends `matrix` on the first call; it must be the same on every call.
  MatrixView of(const Matrix& matrix);

 private:
  Context context_;
  MutableView view_;  // set during a turn on the GPU
};

}  // namespace gpupca::detail
