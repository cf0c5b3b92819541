// OpenBLAS maps a buffer for each thread while it is being loaded, and under a low `ulimit -v` it
// retries forever. This check runs before any library is initialized, so it calls only plain C.

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "apps/program.hpp"
#include "core/base/detail.hpp"
#include "core/base/openblas.hpp"

namespace gpupca::app {
namespace {

void require_room_to_load_blas(int /*argc*/, char** /*argv*/, char** environment) {
  cpu_set_t cores;
  int threads = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
  constexpr std::string_view kSetting = "OMP_NUM_THREADS=";
  for (; *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with(kSetting))
      threads = std::min(threads, std::atoi(*environment + kSetting.size()));
  }
  if (cpu::has_room_for_openblas(std::clamp(threads, 1, cpu::kMostOpenBlasThreads))) return;
  constexpr std::string_view kMessage =
      "gpupca: the limit on this process's memory (ulimit -v or -d) leaves no room for the 128 MiB "
      "that OpenBLAS maps for each thread; raise it, or set OMP_NUM_THREADS to fewer threads\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kBadInput);
}

[[gnu::used, gnu::section(".preinit_array")]] auto* const kBlasCheck = require_room_to_load_blas;

}  // namespace
}  // namespace gpupca::app
