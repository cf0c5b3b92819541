#include "tests/support/targets.hpp"

#include "core/backend/cuda_loader.hpp"
#include "tests/support/heap_watch.hpp"

#ifdef GPUPCA_HAS_MOCK
#include "tests/cuda_mock/control.hpp"

extern "C" gpupca::Backend* GPUPCA_BACKEND_ENTRY(int device, void* stream);
#endif

namespace gpupca {
namespace {

test::Target loaded_target = "cpu";

const Context& gpu_probe() {
  static const auto* context = new Context();  // never destroyed: CUDA may be gone by then
  return *context;
}

}  // namespace

// The test program has the library's objects, and this in place of its search for the module.
std::unique_ptr<Backend> detail::load_cuda_backend(int device, void* stream) {
#ifdef GPUPCA_HAS_MOCK
  if (loaded_target == "mock")
    return std::unique_ptr<Backend>(GPUPCA_BACKEND_ENTRY(device, stream));
#endif
  if (loaded_target != "gpu") throw BackendError("this test has no GPU");
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  return open_cuda_module(program.parent_path() / "../lib", device, stream);
}

namespace test {

void OnTarget::use(const Target& target) {
  loaded_target = target_ = target;
#ifndef GPUPCA_HAS_MOCK
  if (target == "mock") GTEST_SKIP() << "the mock needs the CUDA Toolkit's headers";
#endif
  if (target != "gpu") return;
  const BackendStatus status = gpu_probe().cuda_status();
  if (status.available) return;
#ifdef GPUPCA_HAS_MOCK  // so the CUDA backend was built
  ASSERT_EQ(cuda_device_count(), 0) << "there is a GPU, but it does not open: " << status.detail;
#endif
  GTEST_SKIP() << "no GPU: " << status.detail;
}

void OnTarget::TearDown() {
  context_.reset();
  loaded_target = "cpu";
#ifdef GPUPCA_HAS_MOCK
  EXPECT_EQ(cuda_mock::take_violations(), std::vector<std::string>());
  EXPECT_EQ(cuda_mock::counts().live_bytes, 0);
#endif
}

Model OnTarget::within(Index limit, const std::function<Model()>& fit) const {
  std::optional<Model> model;
#ifdef GPUPCA_HAS_MOCK
  const Index before = cuda_mock::counts().peak_bytes = cuda_mock::counts().live_bytes;
#endif
  Index measured = peak_heap_bytes([&] { model = fit(); });
  if (!on_cpu()) measured = 0;
#ifdef GPUPCA_HAS_MOCK
  if (target_ == "mock") measured = cuda_mock::counts().peak_bytes - before;
#endif
  EXPECT_LE(measured, limit) << model->report().reason;
  EXPECT_LE(model->report().peak_bytes, limit) << model->report().reason;
  return *model;
}

ContextOptions OnTarget::options() const {
  return {.backend = on_cpu() ? BackendKind::cpu : BackendKind::cuda};
}

Context OnTarget::context() {
  if (!context_) context_.emplace(options());
  return *context_;
}

}  // namespace test
}  // namespace gpupca
