// Data and results in the GPU's memory, and data that does not fit there.

#include <cmath>

#include "core/runtime/backend_guard.hpp"
#include "core/runtime/transfers.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

class Device : public OnEveryTarget {};

TEST_P(Device, FitsAndTransformsInDeviceMemory) {
  const Context automatic;
  const BackendGuard guard(automatic, BackendKind::cuda);
  Workspace ws(guard.backend(), {});
  for (const Layout layout : {Layout::rows, Layout::columns}) {
    for (const ElementType type : {ElementType::uint8, ElementType::float32}) {
      const Stored host(pixels(330, 270, 1), type, layout);
      const Resident data = make_resident(ws, host);
      const Model model = fit(automatic, data.view, {.components = 14, .whiten = Whitening::pca});
      EXPECT_EQ(model.report().backend, BackendKind::cuda);
      EXPECT_TRUE(Reference(host).holds_for(model));
      EXPECT_EQ(
          largest_difference(download(ws, model.device_components()).view(), model.components()),
          0);

      const Buffer scores = ws.allocate(ElementType::float32, 330, 14);
      const Buffer rebuilt = ws.allocate(ElementType::float64, 270, 330);
      model.transform(data.view, scores.view());
      model.inverse_transform(scores, rebuilt.view().transposed());
      EXPECT_LT(largest_difference(download(ws, scores).view(), model.transform(host)), 1e-4);
      EXPECT_LT(
          largest_difference(download(ws, rebuilt).view().transposed(), model.reconstruct(host)),
          1e-2);

      const Buffer u = ws.allocate(ElementType::float32, 330, 3);
      const TruncatedSvd svd = truncated_svd(automatic, data.view, u.view(), {.components = 3});
      EXPECT_EQ(svd.u.rows(), 0);
      EXPECT_LT(largest_difference(download(ws, u).view(),
                                   truncated_svd(automatic, host, {.components = 3}).u),
                1e-4);
    }
  }
}

TEST_P(Device, RefusesWrongDeviceViews) {
  const BackendGuard guard(context(), BackendKind::cuda);
  Workspace ws(guard.backend(), {});
  Table host = gaussian(40, 7, 2);
  host(31, 5) = NAN;
  const Resident data = make_resident(ws, host.view());
  EXPECT_TRUE(throws<InputError>("row 31, column 5", [&] { fit(context(), data.view); }));
  EXPECT_TRUE(throws<InputError>("not in the memory of GPU 0",
                                 [&] { fit(context(), on_device(host.view())); }));
  EXPECT_TRUE(throws<InputError>("cpu backend",
                                 [&] { fit(Context({.backend = BackendKind::cpu}), data.view); }));
  EXPECT_TRUE(throws<InputError>("host memory", [&] { Matrix(data.view, ElementType::float32); }));
  EXPECT_TRUE(throws<BackendError>("no GPU number 99",
                                   [] { Context({.backend = BackendKind::cuda, .device = 99}); }));
}

TEST_P(Device, StreamsDataThatDoesNotFitThroughEverySolver) {
  ContextOptions limited = options();
  limited.memory_limit = 4 << 20;
  const Context small(limited);
  for (const bool tall : {true, false}) {
    for (const ElementType type : {ElementType::uint8, ElementType::float32}) {
      const Index length = type == ElementType::uint8 ? 30'000 : 8000;
      const Stored data(tall ? pixels(length, 110, 3) : pixels(420, length / 4, 3), type,
                        tall ? Layout::rows : Layout::columns);
      const Reference reference(data);
      for (const Solver solver : {tall ? Solver::covariance : Solver::automatic, Solver::lanczos,
                                  tall ? Solver::svd : Solver::randomized}) {
        const FitOptions settings{.components = 3, .solver = solver};
        EXPECT_TRUE(reference.holds_for(
            within(limited.memory_limit, [&] { return fit(small, data, settings); })));
      }
    }
  }
}

// The first pass sums squares before the data's scale is known.
TEST_P(Device, RecoversWhenTheEarlySquareOverflows) {
  const Table noise = gaussian(6400, 300, 4);
  const Table data =
      tabulate(6400, 300, [&](Index i, Index j) { return noise(i, j) * (j < 3 ? 3e18 : 1e18); });
  const Stored stored(data, ElementType::float32);
  EXPECT_TRUE(Reference(stored).holds_for(
      fit(context(), stored, {.components = 1, .solver = Solver::covariance})));
}

RUN_ON(Device, "mock", "gpu");

}  // namespace
}  // namespace gpupca::test
