#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "gpupca/gpupca.hpp"

namespace gpupca::test {

/// Where a test runs: "cpu", "mock" (the CUDA backend on the CUDA mock) or "gpu".
using Target = std::string;

/// Chooses what contexts get when they load CUDA, skips the test if the target is not there, and
/// fails it if the mock saw a rule broken or memory left over.
class OnTarget : public testing::Test {
 protected:
  void use(const Target& target);
  void TearDown() override;

  /// For the target's backend.
  [[nodiscard]] ContextOptions options() const;
  /// The same one throughout a test.
  [[nodiscard]] Context context();
  /// Runs the fit, and fails the test if it used more than `limit` bytes of the target's memory.
  /// Except on a real GPU, they are measured at the allocator.
  Model within(Index limit, const std::function<Model()>& fit) const;
  [[nodiscard]] bool on_cpu() const { return target_ == "cpu"; }

 private:
  Target target_;
  std::optional<Context> context_;
};

class OnEveryTarget : public OnTarget, public testing::WithParamInterface<Target> {
 protected:
  void SetUp() override { use(GetParam()); }
};

inline std::string target_name(const testing::TestParamInfo<Target>& info) { return info.param; }

#define RUN_ON(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(__VA_ARGS__), target_name)
#define RUN_ON_EVERY_TARGET(suite) RUN_ON(suite, "cpu", "mock", "gpu")

/// Whether `call` throws `Exception` with `words` in its message.
template <class Exception>
testing::AssertionResult throws(const std::string& words, const std::function<void()>& call) {
  try {
    call();
  } catch (const Exception& error) {
    return testing::AssertionResult(std::string(error.what()).find(words) != std::string::npos)
           << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace gpupca::test
