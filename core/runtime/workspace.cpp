#include "core/runtime/workspace.hpp"

#include "core/backend/host_backend.hpp"
#include "core/base/host_memory.hpp"
#include "core/runtime/rates.hpp"

namespace gpupca::detail {

void Buffer::Release::operator()(void* memory) const noexcept {
  ws->backend_.release(memory);
  ws->memory_.add(-bytes);
}

Workspace::Workspace(Backend& backend, const ContextOptions& options, const Collectives& ranks)
    : backend_(backend),
      costs_(backend.costs()),
      capabilities_(backend.capabilities()),
      ranks_(ranks),
      threads_(options.threads),
      timer_(backend, options.progress) {
  Index& limit = memory_.limit = backend.free_bytes();
  if (options.memory_limit > 0) limit = std::min(limit, options.memory_limit);
  least_limit_ =
      ranks.is_alone() ? limit : static_cast<Index>(ranks.all_reduce_min({to_double(limit)})[0]);
  apply_profile(options.profile, backend, costs_, capabilities_);
  if (!on_host()) {
    host_backend_ = make_host_backend(options.threads);
    host_ = std::make_unique<Workspace>(*host_backend_, ContextOptions{.profile = options.profile});
    costs_.host_eigh = host_->costs().eigh;
  }
  outer_meter_ = backend.count_scratch_in(&memory_);
}

int Workspace::threads() const { return host_threads(threads_); }

Buffer Workspace::allocate(ElementType type, Index rows, Index cols) {
  const Index stride = padded_stride(type, cols);
  const Index bytes = matrix_bytes(type, rows, stride);
  require_memory(to_double(memory_.live()) + to_double(bytes), memory_.limit);
  Buffer buffer;
  buffer.memory_ = {backend_.allocate(bytes), Buffer::Release{this, bytes}};
  buffer.view_ = {
      buffer.memory_.get(), type, rows, cols, stride, 1, on_host() ? Memory::host : Memory::device};
  memory_.add(bytes);
  return buffer;
}

Buffer Workspace::zeros(ElementType type, Index rows, Index cols) {
  Buffer buffer = allocate(type, rows, cols);
  if (!buffer.view().empty()) backend_.zero(buffer);
  return buffer;
}

Buffer Workspace::copy(MatrixView in, ElementType type) {
  Buffer buffer = allocate(type, in.rows, in.cols);
  if (!in.empty()) backend_.convert({in}, buffer);
  return buffer;
}

}  // namespace gpupca::detail
