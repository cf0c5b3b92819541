#include "core/base/machine_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "core/base/arithmetic.hpp"
#include "gpupca/context.hpp"

namespace gpupca {
namespace {

namespace fs = std::filesystem;

/// The file's number at this position, from 0. "max", -1 and a missing file mean no limit.
double limit_in(const fs::path& file, int position = 0) {
  std::ifstream stream(file);
  double value = 0;
  for (int i = 0; i <= position; ++i) stream >> value;
  return stream && value > 0 ? value : HUGE_VAL;
}

const CgroupLimits& own_cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
  return limits;
}

}  // namespace

CgroupLimits detail::read_cgroup_limits(const fs::path& membership, const fs::path& mount) {
  CgroupLimits limits;
  const auto lower_cores = [&](double quota, double period) {
    if (std::isfinite(period)) limits.cores = std::min(limits.cores, quota / period);
  };
  std::ifstream lines(membership);
  // A line is "number:controllers:/group". Version 2 names no controllers.
  for (std::string number, controllers, group_name; std::getline(lines, number, ':') &&
                                                    std::getline(lines, controllers, ':') &&
                                                    std::getline(lines, group_name);) {
    for (fs::path group = fs::path(group_name).relative_path();; group = group.parent_path()) {
      const fs::path folder = mount / controllers / group;
      const bool unified = controllers.empty();
      limits.memory_bytes =
          std::min(limits.memory_bytes,
                   limit_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes")));
      if (unified) {
        lower_cores(limit_in(folder / "cpu.max"), limit_in(folder / "cpu.max", 1));
      } else {
        lower_cores(limit_in(folder / "cpu.cfs_quota_us"), limit_in(folder / "cpu.cfs_period_us"));
      }
      if (group.empty()) break;
    }
  }
  return limits;
}

double detail::address_space_limit() {
  double bytes = HUGE_VAL;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
}

Index machine_memory() {
  static const double bytes = std::min({to_double(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE)),
                                        own_cgroup_limits().memory_bytes, address_space_limit()});
  return static_cast<Index>(bytes);
}

int machine_cores() {
  static const double cores =
      std::min(to_double(sysconf(_SC_NPROCESSORS_ONLN)), std::ceil(own_cgroup_limits().cores));
  return static_cast<int>(cores);
}

}  // namespace gpupca
