#pragma once

#include <cmath>
#include <filesystem>

#include "core/base/detail.hpp"

namespace gpupca::detail {

/// The tightest limits of a process's control group and of that group's ancestors.
struct CgroupLimits {
  double memory_bytes = HUGE_VAL;
  double cores = HUGE_VAL;  ///< the CPU quota divided by its period
};

/// Reads versions 1 and 2. `membership` is /proc/self/cgroup, and `mount` is /sys/fs/cgroup.
CgroupLimits read_cgroup_limits(const std::filesystem::path& membership,
                                const std::filesystem::path& mount);

/// The bytes that `ulimit -v` and `ulimit -d` allow this process to map; infinite without a limit.
double address_space_limit();

}  // namespace gpupca::detail
