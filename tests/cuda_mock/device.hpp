#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tests/cuda_mock/control.hpp"

// Device addresses are made up and point at nothing, so host code that follows one crashes. Copies
// wait in their stream until something needs them, and reach the host only at a synchronization.

struct CUstream_st {  // NOLINT(readability-identifier-naming): CUDA's name
  struct Step {
    std::function<void()> run;
    std::function<void()> retire;  ///< once the host has waited for the step
  };

  int device = 0;
  std::deque<Step> steps;  ///< those not yet retired
  std::size_t queued = 0;
  std::size_t ran = 0;
  std::size_t retired = 0;
  bool has_products = false;  ///< that the host has not waited for
};

namespace cuda_mock {

using Index = std::int64_t;

/// Thrown inside the mock, and turned into a status at its edge.
struct Refusal {
  enum class Kind { invalid, unsupported, lost, full } kind = Kind::invalid;
};

void record_violation(const std::string& rule);
/// Records the violation and throws Refusal unless `condition` holds.
void require(bool condition, const std::string& rule);

std::recursive_mutex& big_lock();
/// Ends the process if `main` has returned. Every function of the mock calls it.
void require_running();
/// Throws Refusal if the device is lost, or in a forked child.
void begin_call();

/// Runs `body` as one call of the API. `statuses` are in the order of Refusal::Kind.
template <class Status, class Body>
Status api_call(const std::array<Status, 4>& statuses, const Body& body) {
  const std::lock_guard lock(big_lock());
  try {
    begin_call();
    body();
    return Status{};
  } catch (const Refusal& refusal) {
    return statuses.at(static_cast<std::size_t>(refusal.kind));
  }
}

/// This thread's stack of contexts, as the numbers of their devices.
std::vector<int>& context_stack();
/// Starts a device's primary context. Returns false if another process has the device.
bool start_device(int device);
/// The device of the current context. A thread without one starts device 0, as CUDA does.
int current_device();

/// Real memory, kept alive for as long as a queued step needs it.
using Memory = std::shared_ptr<std::byte>;

void* allocate(std::size_t bytes);
void release(void* address);
/// The device that holds `address`, or -1.
int device_of(const void* address);
/// The memory behind `bytes` at a device address, which must lie within one allocation.
Memory resolve(const void* address, Index bytes);
void poison(void* memory, Index bytes);

/// A column-major matrix on the device, with its leading dimension checked.
template <class T>
T* matrix(const void* address, Index rows, Index cols, Index stride) {
  require(rows > 0 && cols > 0, "an empty matrix");
  require(stride >= rows, "a leading dimension is smaller than the rows");
  require(reinterpret_cast<std::uintptr_t>(address) % sizeof(T) == 0, "a misaligned matrix");
  return reinterpret_cast<T*>(resolve(address, ((cols - 1) * stride + rows) * sizeof(T)).get());
}

/// The null stream stands for itself.
CUstream_st& stream_of(cudaStream_t stream);
void enqueue(CUstream_st& stream, CUstream_st::Step step);
/// Runs the first `count` steps ever queued; `retire` also lets the host see their results.
void run(CUstream_st& stream, std::size_t count);
void retire(CUstream_st& stream, std::size_t count);
/// Work that executes at once, a kernel or a library's routine, first lets its stream catch up.
void launch_on(cudaStream_t stream);

/// The bytes that pools hold without using them.
Index& idle_pool_bytes();

/// An `info` word has been written, or has reached the host.
void note_info_written(const void* address, const std::string& routine);
void note_delivered(const void* address, Index bytes);

}  // namespace cuda_mock
