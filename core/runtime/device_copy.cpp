#include "core/runtime/device_copy.hpp"

#include "core/base/host_memory.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/gpu.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

void copy_to_host(const Context& context, MatrixView callers, MutableView out) {
  if (callers.memory == Memory::host || callers.empty()) return copy_on_host(callers, out);
  const BackendGuard guard(context, BackendGuard::required_by(context, {callers}));
  Workspace ws(guard.backend(), {});
  copy_out(ws, callers, out);
}

DeviceCopy::~DeviceCopy() {
  if (view_.data != nullptr) context_.gpu_->release(view_.data);
}

MatrixView DeviceCopy::of(const Matrix& matrix) {
  const BackendGuard guard(context_, BackendKind::cuda);
  if (view_.data != nullptr) return view_;
  Backend& backend = guard.backend();
  const auto release = [&](void* memory) { backend.release(memory); };
  std::unique_ptr<void, decltype(release)> memory(
      backend.allocate(matrix_bytes(matrix.type(), matrix.rows(), matrix.cols())), release);
  MutableView view{memory.get(),  matrix.type(), matrix.rows(), matrix.cols(), matrix.cols(), 1,
                   Memory::device};
  if (!view.empty()) backend.upload(matrix, view);
  backend.synchronize();
  view.data = memory.release();
  view_ = view;
  return view_;
}

}  // namespace gpupca::detail
