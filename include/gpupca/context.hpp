#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "gpupca/export.hpp"
#include "gpupca/profile.hpp"
#include "gpupca/view.hpp"

namespace gpupca {

namespace detail {
class BackendGuard;
class DeviceCopy;
}  // namespace detail

enum class BackendKind { automatic, cpu, cuda };

/// "auto", "cpu" or "cuda".
GPUPCA_API std::string_view name_of(BackendKind backend);

struct Progress {
  std::string_view stage;
  double fraction;  ///< of this stage, 0 to 1; an estimate while a solver iterates
};

struct ContextOptions {
  BackendKind backend = BackendKind::automatic;
  /// CPU threads; 0 takes OpenMP's number at the time of each call. Unless that number has been
  /// set, it is capped at machine_cores().
  int threads = 0;
  /// Bytes that one call may use beside its input; 0 takes what the machine or its cgroup has.
  Index memory_limit = 0;
  /// Called on the calling thread between steps. Returning false throws Cancelled.
  std::function<bool(const Progress&)> progress = {};
  /// The GPU to use, as CUDA numbers them.
  int device = 0;
  /// A cudaStream_t, by default CUDA's null stream. Each call starts on the GPU after the work that
  /// is queued on it, and has finished there when it returns.
  void* stream = nullptr;
  /// Rates that were measured on this machine. A backend that is not in it has the built-in ones.
  Profile profile = {};
};

struct BackendStatus {
  bool available;
  std::string detail;  ///< the hardware in use, or why there is none
};

/// Where and how work runs. Keep one for many calls: it holds the GPU's handles and memory pool.
/// Copies share those. Any number of threads may use one context; its GPU takes them in turn.
class GPUPCA_API Context {
 public:
  Context() : Context(ContextOptions{}) {}
  /// Throws BackendError if the options ask for CUDA and it is not available, and InputError for a
  /// profile without this CPU and its threads.
  explicit Context(ContextOptions options);

  [[nodiscard]] const ContextOptions& options() const { return options_; }
  /// A context with other options. It shares this one's GPU if the device and stream are the same.
  [[nodiscard]] Context with(ContextOptions options) const;
  /// This context without its callback, for work that may outlive what that refers to.
  [[nodiscard]] Context without_progress() const;
  /// The options' threads, or the number that 0 now stands for.
  [[nodiscard]] int threads() const;
  /// The options' limit, or machine_memory() if that is less or they have none.
  [[nodiscard]] Index memory_limit() const;
  /// Tells the callback, if any, and throws Cancelled if it says so.
  void report(const Progress& progress) const;
  [[nodiscard]] BackendStatus cpu_status() const;
  /// Loads the CUDA module, if that has not been tried yet.
  [[nodiscard]] BackendStatus cuda_status() const;

 private:
  friend class detail::DeviceCopy;
  friend class detail::BackendGuard;
  friend class Model;
  struct Gpu;

  Context(ContextOptions options, std::shared_ptr<Gpu> gpu);

  ContextOptions options_;
  std::shared_ptr<Gpu> gpu_;
};

/// The bytes of memory that this machine has, or that the process's cgroup or `ulimit` allows if
/// that is less.
GPUPCA_API Index machine_memory();

/// The cores that this machine has, or the CPU quota of the process's cgroup, rounded up, if that
/// is less.
GPUPCA_API int machine_cores();

/// The GPUs that NVIDIA's driver shows, or 0 without one. This starts the driver.
GPUPCA_API int cuda_device_count();

/// The library's version, as "major.minor.patch".
GPUPCA_API std::string_view version();

}  // namespace gpupca
