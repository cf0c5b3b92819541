// What only the mock can show of the CUDA backend: its traffic, and how it meets failures.

#include <cuda_runtime_api.h>

#include <cstring>

#include "core/plan/planner.hpp"
#include "tests/cuda_mock/fixture.hpp"

namespace gpupca::test {
namespace {

Matrix noisy_bytes(Index rows, Index cols) {
  const Stored tile(pixels(1000, cols, 2), ElementType::uint8);
  Matrix data(ElementType::uint8, rows, cols);
  for (Index i = 0; i < rows; i += 1000)
    std::memcpy(data.mutable_view().row_range(i, 1).data, tile.view().data, 1000 * cols);
  return data;
}

TEST_F(OnTheMock, BytesCrossTheBusOnceAsBytesWhileTheProductRuns) {
  const Matrix data = noisy_bytes(3'000'000, 32);
  const Index size = data.rows() * data.cols();
  const auto traffic = traffic_of([&] { fit(context(), data, {.components = 4}); });
  EXPECT_GE(traffic.bytes_up, size);
  EXPECT_LT(traffic.bytes_up, size + 20'000);
  EXPECT_LT(traffic.bytes_down, 20'000);
  EXPECT_GT(traffic.int8_products, 0);
  EXPECT_GE(traffic.bytes_up_behind_products, size - (Index{64} << 20))
      << "all but the first chunk";
  EXPECT_LE(traffic.synchronizations, 12);
  EXPECT_EQ(traffic.set_ups, 0) << "handles, streams and pinned buffers belong to the context";
}

TEST_F(OnTheMock, PinnedDataIsSentFromWhereItLies) {
  const Matrix data = noisy_bytes(50'000, 32);
  void* pinned = nullptr;
  cudaHostAlloc(&pinned, 50'000 * 32, 0);
  std::memcpy(pinned, data.view().data, 50'000 * 32);
  const MatrixView view = row_major(static_cast<const std::uint8_t*>(pinned), 50'000, 32);
  const auto traffic = traffic_of([&] {
    EXPECT_EQ(
        largest_difference(fit(context(), view).components(), fit(context(), data).components()),
        0);
  });
  EXPECT_EQ(std::ranges::count(traffic.sources, pinned), 1);
  cudaFreeHost(pinned);
}

TEST_F(OnTheMock, TallFloatsGoToTheTensorCoresThatTheCardHas) {
  const auto product_for = [&](bool is_consumer_card, bool may_round) {
    settings().is_consumer_card = is_consumer_card;
    Workload tall{{1'000'000, 1024, ElementType::float32, true}, 64};
    if (may_round) tall.rounding = {1, 1, 1};
    return first_plan(tall, {}, machine()).method.product;
  };
  EXPECT_EQ(product_for(false, false).precision, ElementType::float64);
  EXPECT_EQ(product_for(true, false).precision, ElementType::float32);
  EXPECT_TRUE(product_for(false, true).kind.rounds_data());
  EXPECT_TRUE(product_for(true, true).kind.rounds_data());
}

TEST_F(OnTheMock, VeryWideBytesNeedNoScatterMatrix) {
  const Workload wide{{200'000, 65'536, ElementType::uint8, true, false, true}, 100};
  const Method method = first_plan(wide, {}, machine()).method;
  EXPECT_EQ(method.product.kind.operation, Operation::fused);
  EXPECT_LT(method.bytes, 1e9);
}

TEST_F(OnTheMock, StreamedDataCrossesOnceForTheCovarianceSolver) {
  settings().memory = Index{92} << 20;  // of which the fixed buffers take 80 MiB
  for (const ElementType type : {ElementType::uint8, ElementType::float32}) {
    const Matrix bytes = noisy_bytes(1'600'000 / size_of(type), 16);
    Matrix data(bytes, type);
    if (type == ElementType::float32) *data.mutable_view().at<float>() = 0.5;
    const Index size = data.rows() * data.cols() * size_of(type);
    const auto traffic =
        traffic_of([&] { fit(context(), data, {.components = 2, .solver = Solver::covariance}); });
    EXPECT_LT(traffic.bytes_up, size + 20'000);
    EXPECT_GT(traffic.bytes_up_behind_products, size * 9 / 10);
    EXPECT_LE(traffic.synchronizations, 12);
  }
}

TEST_F(OnTheMock, LanczosSynchronizesOncePerBlockAndMovesOnlyItsCoefficients) {
  const Stored data(pixels(600, 3000, 3), ElementType::uint8, Layout::columns);
  Report report;
  const auto traffic = traffic_of([&] {
    report = fit(context(), data, {.components = 20, .solver = Solver::lanczos}).report();
  });
  const Index block = report.attempts.back().block;
  // Beside the blocks: 4 ends of stages, the moments, the first block's QR and second pass, 2 for
  // the look at the Ritz pairs, 2 for the back-projection, and the result.
  EXPECT_LE(traffic.synchronizations, report.products / block + 12);
  EXPECT_LE(traffic.launches, 20 * (report.products / block) + 40);
  EXPECT_EQ(traffic.syevd_calls, 0) << "the Ritz problem is solved on the host";
  const Index results = 20 * 3000 * 4 + 2 * 3000 * 8;
  EXPECT_LT(traffic.bytes_down, results + 8 * report.products * (report.products / 2 + 6 * block));
}

TEST_F(OnTheMock, APipelineOnTheDeviceSendsNeitherDataNorScores) {
  const Stored host(pixels(20'000, 64, 4), ElementType::float32);
  const std::size_t bytes = std::size_t{20'000} * 64 * 4;
  void* pinned = nullptr;
  void* data = nullptr;
  void* scores = nullptr;
  cudaStream_t stream = nullptr;
  cudaSetDevice(1);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaHostAlloc(&pinned, bytes, 0);
  cudaMalloc(&data, bytes);
  cudaMalloc(&scores, bytes / 2);
  const Context theirs({.backend = BackendKind::cuda, .device = 1, .stream = stream});
  std::memcpy(pinned, host.view().data, bytes);
  cudaMemcpyAsync(data, pinned, bytes, cudaMemcpyHostToDevice, stream);  // not waited for
  cudaSetDevice(0);

  const MatrixView view = on_device(row_major(static_cast<const float*>(data), 20'000, 64));
  const MutableView out = on_device(row_major(static_cast<float*>(scores), 20'000, 32));
  std::optional<Model> model;
  const auto first = traffic_of(
      [&] { model.emplace(fit(theirs, view, {.components = 32})).transform(view, out); });
  const auto again = traffic_of([&] { model->transform(view, out); });
  EXPECT_TRUE(Reference(host).holds_for(*model));
  EXPECT_LT(first.bytes_up + first.bytes_down, 3 * 64 * 64 * 8) << "the host solves order 64";
  EXPECT_LT(again.bytes_up + again.bytes_down, 1000) << "the components stay on the device";
  EXPECT_LE(again.synchronizations, 2);
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 0);
  EXPECT_TRUE(throws<InputError>("GPU 0", [&] { fit(context(), view); }));
  cudaSetDevice(1);
  cudaStreamDestroy(stream);
  cudaFreeHost(pinned);
  cudaFree(data);
  cudaFree(scores);
  cudaSetDevice(0);
}

TEST_F(OnTheMock, AutoLeavesASmallJobOnTheCpuWithoutStartingCuda) {
  const Stored data(pixels(400, 300, 5), ElementType::uint8);
  const Report report = fit(Context(), data, {.components = 10}).report();
  EXPECT_EQ(report.backend, BackendKind::cpu);
  EXPECT_EQ(report.backend_choice, BackendChoice::short_job);
  EXPECT_EQ(counts().calls, 0);
  EXPECT_EQ(fit(warm_auto(), gaussian(150, 4, 6).view()).report().backend, BackendKind::cpu);
}

TEST_F(OnTheMock, AutoFinishesOnTheCpuWhenTheGpuFails) {
  const Stored data = large_data();
  const Reference reference(data);
  const std::vector<std::pair<std::function<void()>, std::string>> faults = {
      {[] {}, ""},
      {[] { settings().allocations_until_full = 9; }, "the GPU is out of memory"},
      {[] { settings().failing_routine = "geqrf"; }, "Xgeqrf failed with info = 1"},
      {[] { settings().calls_until_lost = 60; }, "illegal memory access"},
      {[] { settings().calls_until_lost = 0; }, "illegal memory access"}};
  for (const auto& [inject, words] : faults) {
    settings() = {};
    const Context automatic = warm_auto();
    inject();
    const Solver solver = settings().failing_routine.empty() ? Solver::automatic : Solver::svd;
    const Model model = fit(automatic, data, {.components = 5, .solver = solver});
    EXPECT_NE(model.report().gpu_error.find(words), std::string::npos) << model.report().reason;
    EXPECT_EQ(model.report().backend_choice,
              words.empty() ? BackendChoice::estimated_faster : BackendChoice::gpu_failed);
    EXPECT_EQ(model.report().backend == BackendKind::cuda, words.empty());
    EXPECT_TRUE(reference.holds_for(model));
  }
}

TEST_F(OnTheMock, EveryAllocationCanFailAndTheContextLivesOn) {
  const Stored data(pixels(90, 130, 7), ElementType::uint8);
  for (const Solver solver : {Solver::gram, Solver::lanczos, Solver::svd}) {
    const auto work = [&] { fit_transform(context(), data, {.components = 3, .solver = solver}); };
    const auto whole = traffic_of(work);
    for (Index left = 0; left < whole.allocations; ++left) {
      settings().allocations_until_full = left;
      EXPECT_THROW(work(), MemoryError);
      EXPECT_EQ(counts().live_bytes, whole.live_bytes);
    }
    settings() = {};
    EXPECT_TRUE(
        Reference(data).holds_for(fit(context(), data, {.components = 3, .solver = solver})));
  }
}

TEST_F(OnTheMock, TheDeviceCanBeLostAtAnyCall) {
  const Stored data(pixels(40, 30, 8), ElementType::uint8);
  const auto work = [&] { fit_transform(Context(options()), data, {.components = 3}); };
  const Index calls = traffic_of(work).calls;
  for (Index left = 0; left < calls - 10; left += 3) {  // the last calls only clean up
    settings().calls_until_lost = left;
    EXPECT_THROW(work(), BackendError) << left;
    EXPECT_EQ(cuda_mock::take_violations(), std::vector<std::string>());
  }
}

TEST_F(OnTheMock, EveryInfoIsRead) {
  const Table data = gaussian(30, 20, 9);
  for (const auto& [routine, solver] :
       {std::pair("geqrf", Solver::svd), {"orgqr", Solver::randomized}}) {
    settings().failing_routine = routine;
    // A failed routine leaves its results unwritten, which a later one may trip over first.
    EXPECT_THROW(fit(context(), data.view(), {.solver = solver}), BackendError) << routine;
  }
  settings().failing_routine = "syevd";
  ContextOptions one_thread = options();  // so that the GPU is the faster at this order
  one_thread.threads = 1;
  EXPECT_TRUE(throws<BackendError>("Xsyevd failed with info = 1", [&] {
    fit(context().with(one_thread), gaussian(520, 500, 9).view());
  }));
}

#if CUDART_VERSION >= 13000
TEST_F(OnTheMock, ManyFitsTakeTheCallsOfFewAndOutliveOneThatDoesNotConverge) {
  const Table data = pixels(50, 12, 13);
  const auto launches_for = [&](std::size_t count) {
    return traffic_of([&] { fit_many(context(), std::vector(count, data.view())); }).launches;
  };
  EXPECT_EQ(launches_for(300), launches_for(3));
  settings().failing_routine = "syevBatched";
  const std::vector<FitOutcome> outcomes = fit_many(context(), std::vector(3, data.view()));
  EXPECT_EQ(outcomes[1].value().report().backend, BackendKind::cpu);
  EXPECT_EQ(outcomes[2].value().report().backend, BackendKind::cuda);
  EXPECT_TRUE(Reference(data.view()).holds_for(outcomes[1].value()));
}

TEST_F(OnTheMock, ManyFitsKeepTheSolversWorkspaceWithinTheLimit) {
  settings().batches_need_much_memory = true;
  const Table data = pixels(50, 24, 13);
  ContextOptions limited = options();
  limited.memory_limit = 4 << 20;
  const Context small = context().with(limited);
  const auto traffic = traffic_of([&] { fit_many(small, std::vector(100, data.view())); });
  EXPECT_LE(traffic.peak_bytes - traffic.live_bytes, limited.memory_limit);
}
#endif

TEST_F(OnTheMock, TheFixedWorkspaceOfAQrIsNotTakenFromTheLimit) {
  settings().qr_needs_6_mib = true;
  const Table data = pixels(200, 24, 13);
  ContextOptions limited = options();
  limited.memory_limit = 1 << 20;
  const Context small = context().with(limited);
  const Model model = within(limited.memory_limit,
                             [&] { return fit(small, data.view(), {.solver = Solver::svd}); });
  EXPECT_TRUE(Reference(data.view()).holds_for(model));
}

TEST_F(OnTheMock, ManyFitsWorkBesideASolverWithoutBatches) {
  settings().solver_version = 11405;
  const Table data = pixels(50, 12, 13);
  const std::vector<FitOutcome> outcomes = fit_many(context(), std::vector(3, data.view()));
  EXPECT_EQ(outcomes[2].value().report().backend, BackendKind::cuda);
  EXPECT_TRUE(Reference(data.view()).holds_for(outcomes[2].value()));
}

TEST_F(OnTheMock, ThePlannerKnowsTheSizeLimitOfCuda12) {
  const auto uses_dense_eigensolver = [&](int version) {
    settings().solver_version = version;
    const Workload all{{100'000, 24'000, ElementType::float32}, 24'000};
    return first_plan(all, {}, machine()).method.uses_dense_eigensolver();
  };
  EXPECT_TRUE(uses_dense_eigensolver(12004));
  EXPECT_FALSE(uses_dense_eigensolver(11705));
}

TEST_F(OnTheMock, JacobiFallsBackToGesvd) {
  const Table data = gaussian(50, 20, 10);
  const auto work = [&] {
    EXPECT_TRUE(
        Reference(data.view()).holds_for(fit(context(), data.view(), {.solver = Solver::svd})));
  };
  EXPECT_EQ(traffic_of(work).gesvd_calls, 0);
  settings() = {.failing_routine = "gesvdj"};
  EXPECT_EQ(traffic_of(work).gesvd_calls, 1);
  settings() = {.jacobi_is_inexact = true};
  EXPECT_EQ(traffic_of(work).gesvd_calls, 1);
}

TEST_F(OnTheMock, AWrongOrRefusedInt8ProductFallsBackToFloats) {
  using enum cuda_mock::Settings::Int8;
  const Stored data(pixels(2500, 70, 11), ElementType::uint8);
  const FitOptions covariance{.components = 9, .solver = Solver::covariance};
  const Model expected = fit(context(), data, covariance);
  const auto difference = [&](const Context& context) {
    return largest_difference(fit(context, data, covariance).components(), expected.components());
  };
  settings().int8 = unsupported;
  EXPECT_EQ(difference(context()), 0) << "refused after the context has opened";
  for (const auto fault : {wrong, ignores_beta, unsupported, fails}) {
    settings().int8 = fault;
    const Context checked(options());
    EXPECT_NE(checked.cuda_status().detail.find("int8 product failed"), std::string::npos);
    EXPECT_LT(difference(checked), 1e-4);
  }
}

TEST_F(OnTheMock, WorksWithoutMemoryPools) {
  settings().has_pools = false;
  const Table data = gaussian(50, 20, 12);
  EXPECT_TRUE(Reference(data.view()).holds_for(fit(context(), data.view())));
}

TEST_F(OnTheMock, SaysWhyThereIsNoGpu) {
  settings().devices = 0;
  EXPECT_EQ(Context().cuda_status().detail, "no CUDA-capable device is detected");
  settings().driver_version = 0;
  EXPECT_EQ(Context().cuda_status().detail, "no NVIDIA driver is installed");
  settings().driver_version = 11080;
  EXPECT_TRUE(Context().cuda_status().detail.starts_with("the NVIDIA driver serves CUDA 11.8"));
}

}  // namespace
}  // namespace gpupca::test
