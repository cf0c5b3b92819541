#include "gpupca/context.hpp"

#include <algorithm>
#include <utility>

#include "core/backend/host_backend.hpp"
#include "core/base/text.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/gpu.hpp"
#include "core/runtime/rates.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

constexpr int kMaxThreads = 1024;

}  // namespace

Context::Context(ContextOptions options) : Context(std::move(options), std::make_shared<Gpu>()) {
  if (!options_.profile.empty()) require_valid_profile(options_.profile, cpu_status().detail);
}

Context::Context(ContextOptions options, std::shared_ptr<Gpu> gpu)
    : options_(std::move(options)), gpu_(std::move(gpu)) {
  if (options_.threads < 0 || options_.threads > kMaxThreads) {
    throw InputError(text("threads must be from 0 to ", kMaxThreads, ", not ", options_.threads));
  }
  if (options_.memory_limit < 0) throw InputError("the memory limit cannot be negative");
  if (options_.backend == BackendKind::cuda) const BackendGuard probe(*this, BackendKind::cuda);
}

Context Context::with(ContextOptions options) const {
  const bool same_gpu = options.device == options_.device && options.stream == options_.stream;
  return {std::move(options), same_gpu ? gpu_ : std::make_shared<Gpu>()};
}

Context Context::without_progress() const {
  Context quiet = *this;
  quiet.options_.progress = nullptr;
  return quiet;
}

void Context::report(const Progress& progress) const {
  if (options_.progress && !options_.progress(progress)) throw Cancelled();
}

int Context::threads() const { return host_threads(options_.threads); }

Index Context::memory_limit() const {
  const Index limit = options_.memory_limit;
  return limit > 0 ? std::min(limit, machine_memory()) : machine_memory();
}

BackendStatus Context::cpu_status() const {
  return {true, make_host_backend(options_.threads)->description()};
}

BackendStatus Context::cuda_status() const { return gpu_->open(options_.device, options_.stream); }

BackendGuard::BackendGuard(const Context& context, BackendKind kind) {
  if (kind == BackendKind::cpu) {
    host_ = make_host_backend(context.options().threads);
    backend_ = host_.get();
    return;
  }
  const BackendStatus status = context.cuda_status();
  if (!status.available) throw BackendError("the cuda backend is not available: " + status.detail);
  gpu_ = context.gpu_;
  backend_ = &gpu_->begin_turn(context.threads());
}

BackendGuard::~BackendGuard() {
  if (gpu_) gpu_->end_turn();
}

BackendKind BackendGuard::required_by(const Context& context,
                                      std::initializer_list<MatrixView> views) {
  BackendKind kind = context.options().backend;
  for (const MatrixView& view : views) {
    if (view.memory == Memory::host || view.empty()) continue;
    if (kind == BackendKind::cpu)
      throw InputError("the cpu backend cannot use a view of device memory");
    kind = BackendKind::cuda;
    BackendGuard(context, kind).backend().require_accessible(view);
  }
  return kind;
}

bool BackendGuard::cuda_is_ready(const Context& context) { return context.gpu_->is_ready(); }

}  // namespace gpupca
