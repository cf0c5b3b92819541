#include "tests/cuda_mock/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>

#include "gpupca/error.hpp"
#include "gpupca/view.hpp"

namespace cuda_mock {
namespace {

struct Allocation {
  Memory memory;
  Index bytes;
  int device;
};

struct State {
  Counts counts;
  Settings settings;
  std::vector<std::string> violations;
  std::map<std::uintptr_t, Allocation> allocations;
  std::uintptr_t next_address = std::uintptr_t{0x2000} << 32U;  // never used twice
  std::map<std::uintptr_t, std::string> unread_infos;
  CUstream_st null_stream;
  Index idle_pool_bytes = 0;
  std::deque<std::vector<int>> stacks;  // here, so that they outlive their threads' other objects
};

bool has_exited = false;

State& state() {
  static State the_state;
  return the_state;
}

std::uintptr_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

const std::pair<const std::uintptr_t, Allocation>* find(const void* address) {
  auto after = state().allocations.upper_bound(number(address));
  if (after == state().allocations.begin()) return nullptr;
  --after;
  return number(address) < after->first + after->second.bytes ? &*after : nullptr;
}

/// Counts down, and is true from the time that it reaches 0.
bool is_due(std::int64_t& remaining) {
  return remaining == 0 || (remaining > 0 && remaining-- == 0);
}

}  // namespace

Counts& counts() { return state().counts; }
Settings& settings() { return state().settings; }

std::vector<std::string> take_violations() {
  for (const auto& [address, routine] : std::exchange(state().unread_infos, {})) {
    if (settings().calls_until_lost != 0)
      record_violation("the info of " + routine + " was not read");
  }
  settings() = {};
  counts() = {.live_bytes = counts().live_bytes};
  return std::exchange(state().violations, {});
}

void record_violation(const std::string& rule) { state().violations.push_back(rule); }

void require(bool condition, const std::string& rule) {
  if (condition) return;
  record_violation(rule);
  throw Refusal{};
}

std::recursive_mutex& big_lock() {
  static std::recursive_mutex mutex;
  return mutex;
}

void require_running() {
  if (!has_exited) return;
  std::fputs("a call of CUDA after its exit handlers\n", stderr);
  std::abort();
}

void begin_call() {
  require_running();
  ++counts().calls;
  // CUDA registers its exit handlers when it starts.
  static const pid_t starter = (std::atexit([] { has_exited = true; }), getpid());
  require(getpid() == starter, "a call of CUDA in a forked child");
  if (is_due(settings().calls_until_lost)) throw Refusal{Refusal::Kind::lost};
}

std::vector<int>& context_stack() {
  const std::lock_guard lock(big_lock());
  thread_local auto* stack = &state().stacks.emplace_back();
  return *stack;
}

bool start_device(int device) {
  counts().started_devices.insert(device);
  return device != settings().taken_device;
}

int current_device() {
  if (context_stack().empty()) {
    require(start_device(0), "a call without a context, while device 0 is taken");
    context_stack().push_back(0);
  }
  return context_stack().back();
}

Index& idle_pool_bytes() { return state().idle_pool_bytes; }

void poison(void* memory, Index bytes) { std::memset(memory, 0xff, bytes); }  // NaN, or -1

void* allocate(std::size_t bytes) {
  const auto size = static_cast<Index>(bytes);
  if (is_due(settings().allocations_until_full) || counts().live_bytes + size > settings().memory) {
    throw Refusal{Refusal::Kind::full};
  }
  ++counts().allocations;
  counts().live_bytes += size;
  counts().peak_bytes = std::max(counts().peak_bytes, counts().live_bytes);
  const Memory memory(static_cast<std::byte*>(std::malloc(bytes)), std::free);
  poison(memory.get(), size);
  const std::uintptr_t address = state().next_address;
  state().next_address += (bytes / 256 + 2) * 256;
  state().allocations[address] = {memory, size, current_device()};
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void release(void* address) {
  const auto found = state().allocations.find(number(address));
  if (found == state().allocations.end()) return record_violation("freeing what is not allocated");
  if (context_stack().empty() || context_stack().back() != found->second.device)
    record_violation("freeing memory of a device that is not current");
  counts().live_bytes -= found->second.bytes;
  state().allocations.erase(found);
}

int device_of(const void* address) {
  const auto* found = find(address);
  return found == nullptr ? -1 : found->second.device;
}

Memory resolve(const void* address, Index bytes) {
  const auto* found = find(address);
  require(found != nullptr, "a host or freed pointer where a device pointer belongs");
  const auto offset = static_cast<Index>(number(address) - found->first);
  require(offset + bytes <= found->second.bytes, "an access beyond the end of an allocation");
  require(found->second.device == current_device(), "memory of a device that is not current");
  return {found->second.memory, found->second.memory.get() + offset};
}

CUstream_st& stream_of(cudaStream_t stream) {
  return stream == nullptr ? state().null_stream : *stream;
}

void enqueue(CUstream_st& stream, CUstream_st::Step step) {
  stream.steps.push_back(std::move(step));
  ++stream.queued;
}

void run(CUstream_st& stream, std::size_t count) {
  while (stream.ran < count) {
    const auto step = std::exchange(stream.steps[stream.ran++ - stream.retired].run, {});
    if (step) step();
  }
}

void retire(CUstream_st& stream, std::size_t count) {
  run(stream, count);
  while (stream.retired < count) {
    const auto step = std::move(stream.steps.front().retire);
    stream.steps.pop_front();
    ++stream.retired;
    if (step) step();
  }
}

void launch_on(cudaStream_t stream) {
  require(stream != nullptr, "work on the null stream");
  require(stream->device == current_device(), "a stream of a device that is not current");
  ++counts().launches;
  run(*stream, stream->queued);
}

void note_info_written(const void* address, const std::string& routine) {
  const auto [entry, fresh] = state().unread_infos.emplace(number(address), routine);
  if (!fresh) record_violation("the info of " + entry->second + " was overwritten unread");
}

void note_delivered(const void* address, Index bytes) {
  auto& infos = state().unread_infos;
  infos.erase(infos.lower_bound(number(address)), infos.lower_bound(number(address) + bytes));
}

}  // namespace cuda_mock

// What cuda/for_each.hpp asks of a host build.
namespace gpupca::detail::cuda {

// A step that shares no factor with `outer` visits every row once.
void run_kernel(cudaStream_t stream, Index outer, Index inner,
                const std::function<void(Index, bool)>& row) {
  try {
    const std::lock_guard lock(cuda_mock::big_lock());
    cuda_mock::begin_call();
    cuda_mock::require(outer > 0 && inner > 0, "a kernel without items");
    cuda_mock::launch_on(stream);
  } catch (const cuda_mock::Refusal&) {
    throw BackendError("a kernel failed: an illegal memory access was encountered");
  }
  Index step = 1 + outer * 5 / 8;
  while (std::gcd(step, outer) != 1) ++step;
  for (Index done = 0, i = outer / 2; done < outer; ++done, i = (i + step) % outer)
    row(i, done % 2 == 0);
}

const void* address_in_kernel(MatrixView view) try {
  const std::lock_guard lock(cuda_mock::big_lock());
  const Index down = (view.rows - 1) * view.row_stride * size_of(view.type);
  const Index across = (view.cols - 1) * view.col_stride * size_of(view.type);
  const Index before = std::min<Index>(down, 0) + std::min<Index>(across, 0);
  const Index bytes = std::abs(down) + std::abs(across) + size_of(view.type);
  return cuda_mock::resolve(static_cast<const std::byte*>(view.data) + before, bytes).get() -
         before;
} catch (const cuda_mock::Refusal&) {
  throw BackendError("a kernel was given a wrong pointer");
}

}  // namespace gpupca::detail::cuda
