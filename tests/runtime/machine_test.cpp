// What the machine, its control groups and other threads allow.

#include <unistd.h>

#include <fstream>

#include "core/base/machine_limits.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/heap_watch.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

CgroupLimits limits_of(std::initializer_list<std::pair<const char*, const char*>> files) {
  const std::filesystem::path root = testing::TempDir() + "cgroup-" + std::to_string(getpid());
  for (const auto& [name, content] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  const CgroupLimits limits = read_cgroup_limits(root / "self", root);
  remove_all(root);
  return limits;
}

TEST(Cgroups, TheTightestAncestorCountsInVersion2) {
  const CgroupLimits limits = limits_of({{"self", "0::/pod/job\n"},
                                         {"cpu.max", "800000 100000\n"},
                                         {"pod/cpu.max", "250000 100000\n"},
                                         {"pod/memory.max", "max\n"},
                                         {"pod/job/cpu.max", "max 100000\n"},
                                         {"pod/job/memory.max", "4096000\n"}});
  EXPECT_EQ(limits.cores, 2.5);
  EXPECT_EQ(limits.memory_bytes, 4096000);
}

TEST(Cgroups, AContainerSeesOnlyItsOwnGroupInVersion1) {
  const CgroupLimits limits =
      limits_of({{"self", "5:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n2:cpuset:/\n"},
                 {"cpu,cpuacct/cpu.cfs_quota_us", "150000\n"},
                 {"cpu,cpuacct/cpu.cfs_period_us", "50000\n"},
                 {"memory/memory.limit_in_bytes", "8192000\n"}});
  EXPECT_EQ(limits.cores, 3);
  EXPECT_EQ(limits.memory_bytes, 8192000);
  EXPECT_EQ(limits_of({{"self", "3:cpu:/\n"},
                       {"cpu/cpu.cfs_quota_us", "-1\n"},
                       {"cpu/cpu.cfs_period_us", "100000\n"}})
                .cores,
            HUGE_VAL);
}

TEST(ManyThreads, MoreThanOpenBlasWasBuiltForMeetTheContract) {
  const Context many({.threads = 150});
  const Stored data(pixels(320, 310, 1), ElementType::float32);
  const Reference reference(data);
  for (const Solver solver : {Solver::covariance, Solver::svd})
    EXPECT_TRUE(reference.holds_for(fit(many, data, {.components = 100, .solver = solver})));
  const Table small = gaussian(150, 60, 2);
  const std::vector<MatrixView> stack(300, small.view());
  const std::vector<FitOutcome> outcomes = fit_many(many, stack, {.solver = Solver::svd});
  EXPECT_TRUE(Reference(small.view()).holds_for(outcomes[0].value()));
  for (const FitOutcome& outcome : outcomes)
    EXPECT_EQ(largest_difference(outcome.value().components(), outcomes[0].value().components()),
              0);
}

TEST(ManyThreads, TheirScratchIsCountedAndKeptWithinTheLimit) {
  const Stored data(pixels(40'000, 300, 3), ElementType::uint8);
  for (const Solver solver : {Solver::covariance, Solver::lanczos}) {
    for (const Index limit : {Index{0}, Index{4} << 20}) {
      const Context many({.threads = 64, .memory_limit = limit});
      Index reported = 0;
      const Index measured = peak_heap_bytes([&] {
        reported = fit(many, data, {.components = 10, .solver = solver}).report().peak_bytes;
      });
      EXPECT_GT(reported, measured * 3 / 4) << name_of(solver) << " within " << limit;
      EXPECT_LE(measured, many.memory_limit()) << name_of(solver);
    }
  }
}

}  // namespace
}  // namespace gpupca::test
