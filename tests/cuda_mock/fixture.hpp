#pragma once

#include "core/plan/plan.hpp"
#include "core/runtime/backend_guard.hpp"
#include "tests/cuda_mock/control.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {

using cuda_mock::counts;
using cuda_mock::settings;

class OnTheMock : public OnTarget {
 protected:
  void SetUp() override { use("mock"); }

  /// What `work` adds to the counts, once the context is open.
  cuda_mock::Counts traffic_of(const std::function<void()>& work) {
    static_cast<void>(context());
    counts() = {.live_bytes = counts().live_bytes};
    work();
    return counts();
  }

  /// What the planner knows of a GPU with the current settings and plenty of memory.
  [[nodiscard]] Machine machine() const {
    const BackendGuard guard(Context(options()), BackendKind::cuda);
    return {guard.backend().costs(), guard.backend().capabilities().products, Index{1} << 40};
  }

  /// An `auto` context that has opened its GPU, and data for which that is then the faster.
  static Context warm_auto() {
    Context automatic({.threads = 1});
    EXPECT_TRUE(automatic.cuda_status().available);
    return automatic;
  }
  static Stored large_data() { return {pixels(20'000, 300, 1), ElementType::float64}; }
};

}  // namespace gpupca::test
