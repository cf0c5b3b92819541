// How the CUDA backend shares a process and a machine with other code.

#include <cuda_runtime_api.h>

#include <future>
#include <thread>

#include "tests/cuda_mock/fixture.hpp"

namespace gpupca::test {
namespace {

Table small_data() { return gaussian(60, 9, 1); }

TEST_F(OnTheMock, TouchesNoOtherGpuThanItsOwn) {
  settings().taken_device = 0;
  std::thread([&] {  // which has no current context
    std::optional<Model> model =
        fit(Context({.backend = BackendKind::cuda, .device = 1}), small_data().view());
    EXPECT_FALSE(model->device_components().empty());
    model.reset();
    EXPECT_EQ(counts().started_devices, std::set{1});
    EXPECT_TRUE(throws<BackendError>("busy", [&] { Context{options()}; }));
  })
      .join();
}

TEST_F(OnTheMock, LeavesTheCallersLastErrorAndAddsNoneOfItsOwn) {
  ASSERT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  EXPECT_NO_THROW(fit(context(), small_data().view()));
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  for (const cuda_mock::Settings& fault : {cuda_mock::Settings{.devices = 0},
                                           {.allocations_until_full = 9},
                                           {.calls_until_lost = 30}}) {
    settings() = fault;
    EXPECT_THROW(fit(Context(options()), small_data().view()), Error);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }
}

TEST_F(OnTheMock, TriesAgainToOpenAGpuThatWasFull) {
  const Context automatic;
  settings().memory = 1 << 20;
  EXPECT_NE(automatic.cuda_status().detail.find("out of memory"), std::string::npos);
  settings() = {};
  EXPECT_TRUE(automatic.cuda_status().available);
}

TEST_F(OnTheMock, GivesMostMemoryBackAfterACall) {
  settings().memory = Index{160} << 20;
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    return static_cast<Index>(free);
  };
  const Context open = context();
  const Index before = free_bytes();
  const Stored data(pixels(40'000, 40, 2), ElementType::float64);
  ASSERT_GT(fit(open, data, {.components = 2}).report().peak_bytes, 12 << 20);
  EXPECT_LE(before - free_bytes(), settings().memory / 32);
}

/// Runs `other` on a second thread while a fit holds the GPU, and says whether it could finish.
bool finishes_during_a_fit(const Context& context, const std::function<void()>& other) {
  std::future<void> running;
  bool finished = false;
  ContextOptions options{.backend = BackendKind::cuda};
  options.progress = [&](const Progress& /*progress*/) {
    if (!running.valid()) {
      running = std::async(std::launch::async, other);
      // Only a deadlock waits this long.
      finished = running.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
    }
    return true;
  };
  fit(context.with(options), small_data().view());
  return finished;
}

TEST_F(OnTheMock, DestroyingAModelDoesNotWaitForTheGpu) {
  std::optional<Model> model = fit(context(), small_data().view());
  const Index before = counts().live_bytes;
  EXPECT_FALSE(model->device_components().empty());
  EXPECT_TRUE(finishes_during_a_fit(context(), [&] { model.reset(); }));
  EXPECT_EQ(counts().live_bytes, before);
}

TEST_F(OnTheMock, AShortFitDoesNotWaitForTheGpu) {
  const Context automatic = warm_auto();
  const Stored data = large_data();
  EXPECT_TRUE(finishes_during_a_fit(automatic, [&] {
    EXPECT_TRUE(automatic.cuda_status().available);
    EXPECT_EQ(fit(automatic, data, {.components = 2}).report().backend, BackendKind::cpu);
  }));
}

TEST_F(OnTheMock, StaticObjectsDoNotCallCudaAfterMain) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, in which CUDA has not started
  const auto program = [&] {
    static std::optional<Model> model;
    model = fit(Context(options()), small_data().view());
    std::exit(model->device_components().empty() ? 1 : 0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

TEST_F(OnTheMock, AForkedChildFitsOnTheCpu) {
  GTEST_FLAG_SET(death_test_style, "fast");  // a fork
  std::optional<Context> context = Context({.backend = BackendKind::cuda, .threads = 2});
  const Stored data = large_data();
  fit(*context, data, {.components = 2});  // its upload starts threads
  const auto child = [&] {
    const Context automatic = context->with({.threads = 2});
    const bool says_why = automatic.cuda_status().detail.find("forked") != std::string::npos;
    const Report report = fit(automatic, data, {.components = 2}).report();
    context.reset();
    const bool is_clean = cuda_mock::take_violations().empty();
    std::_Exit(says_why && report.backend == BackendKind::cpu && is_clean ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace gpupca::test
