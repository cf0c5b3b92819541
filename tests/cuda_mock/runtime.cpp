// The runtime API, and the driver's functions for contexts. The real headers declare them, and so
// check their signatures.

#include <cuda.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "tests/cuda_mock/device.hpp"

using namespace cuda_mock;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::size_t position = 0;
};

struct CUmemPoolHandle_st {
  std::map<void*, Index> blocks;
  Index used = 0;
  Index reserved = 0;  // what is freed stays reserved, until the pool is trimmed

  void resize(Index new_used, Index new_reserved) {
    idle_pool_bytes() += (new_reserved - new_used) - (reserved - used);
    used = new_used;
    reserved = new_reserved;
  }
};

struct CUctx_st {
  int device;
};

namespace {

std::map<const std::byte*, Index> pinned;
std::deque<CUstream_st> streams;  // never freed, so that an event may outlive its stream

std::set<cudaMemPool_t> pools;
thread_local cudaError_t last_error = cudaSuccess;

/// An error also stays in the thread's slot, until cudaGetLastError.
cudaError_t noted(cudaError_t status) {
  return status == cudaSuccess ? status : last_error = status;
}

template <class Body>
cudaError_t runtime_call(const Body& body) {
  return noted(api_call<cudaError_t>({cudaErrorInvalidValue, cudaErrorNotSupported,
                                      cudaErrorIllegalAddress, cudaErrorMemoryAllocation},
                                     body));
}

/// Freeing works on a lost device too, so that tests can check for leaks.
template <class Body>
cudaError_t clean_up(const Body& body) {
  require_running();
  const std::lock_guard lock(big_lock());
  body();
  return cudaSuccess;
}

bool is_pinned(const void* address, Index bytes) {
  const auto* start = static_cast<const std::byte*>(address);
  auto after = pinned.upper_bound(start);
  return after != pinned.begin() &&
         start + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void require_pinned(const void* address, Index bytes) {
  require(is_pinned(address, bytes), "an asynchronous copy with host memory that is not pinned");
}

struct Shape {
  Index width;
  Index height;

  [[nodiscard]] Index span(Index pitch) const { return (height - 1) * pitch + width; }
  void copy(void* to, Index to_pitch, const void* from, Index from_pitch) const {
    for (Index i = 0; i < height; ++i) {
      std::memcpy(static_cast<std::byte*>(to) + i * to_pitch,
                  static_cast<const std::byte*>(from) + i * from_pitch, width);
    }
  }
};

CUstream_st::Step to_device(const Memory& to, Index to_pitch, const std::byte* from,
                            Index from_pitch, Shape shape) {
  require_pinned(from, shape.span(from_pitch));
  counts().bytes_up += shape.width * shape.height;
  counts().sources.push_back(from);
  const auto sent = std::make_shared<std::vector<std::byte>>(from, from + shape.span(from_pitch));
  return {[=] { shape.copy(to.get(), to_pitch, sent->data(), from_pitch); },
          [=] {
            if (std::memcmp(sent->data(), from, sent->size()) != 0) {
              record_violation("the host changed a buffer while it was being sent");
            }
          }};
}

CUstream_st::Step to_host(void* to, Index to_pitch, const void* address, Index from_pitch,
                          Shape shape) {
  require_pinned(to, shape.span(to_pitch));
  const Memory from = resolve(address, shape.span(from_pitch));
  counts().bytes_down += shape.width * shape.height;
  const auto held =
      std::make_shared<std::vector<std::byte>>(shape.width * shape.height, std::byte{0xff});
  shape.copy(to, to_pitch, held->data(), shape.width);
  return {[=] { shape.copy(held->data(), shape.width, from.get(), from_pitch); },
          [=] {
            shape.copy(to, to_pitch, held->data(), shape.width);
            note_delivered(address, shape.span(from_pitch));
          }};
}

void queue_copy(void* to, Index to_pitch, const void* from, Index from_pitch, Shape shape,
                cudaMemcpyKind kind, CUstream_st& stream) {
  require(shape.width > 0 && shape.height > 0, "an empty copy");
  require(to_pitch >= shape.width && from_pitch >= shape.width,
          "a pitch is smaller than the width");
  if (kind == cudaMemcpyDeviceToHost)
    return enqueue(stream, to_host(to, to_pitch, from, from_pitch, shape));
  const Memory target = resolve(to, shape.span(to_pitch));
  if (kind == cudaMemcpyHostToDevice) {
    const auto computes_elsewhere = [&](const CUstream_st& other) {
      return &other != &stream && other.has_products;
    };
    if (std::any_of(streams.begin(), streams.end(), computes_elsewhere)) {
      counts().bytes_up_behind_products += shape.width * shape.height;
    }
    return enqueue(stream, to_device(target, to_pitch, static_cast<const std::byte*>(from),
                                     from_pitch, shape));
  }
  require(kind == cudaMemcpyDeviceToDevice, "a copy without a stated direction");
  const Memory source = resolve(from, shape.span(from_pitch));
  enqueue(stream, {[=] { shape.copy(target.get(), to_pitch, source.get(), from_pitch); }, {}});
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  if (settings().driver_version < CUDART_VERSION / 1000 * 1000)
    return noted(cudaErrorInsufficientDriver);
  if (settings().devices == 0) return noted(cudaErrorNoDevice);
  *count = settings().devices;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = settings().driver_version;
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorNoDevice) return "no CUDA-capable device is detected";
  return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered"
                                          : "invalid argument";
}

const char* cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaGetDevice(int* device) {
  return clean_up([&] { *device = context_stack().empty() ? 0 : context_stack().back(); });
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= settings().devices) return noted(cudaErrorInvalidDevice);
  if (!start_device(device)) return noted(cudaErrorDevicesUnavailable);
  return clean_up([&] {
    if (!context_stack().empty()) context_stack().pop_back();
    context_stack().push_back(device);
  });
}

CUresult cuGetErrorString(CUresult /*error*/, const char** words) {
  *words = "CUDA-capable device(s) is/are busy or unavailable";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int number) {
  *device = number;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  static std::array<CUctx_st, 2> contexts = {{{0}, {1}}};
  *context = &contexts.at(device);
  const std::lock_guard lock(big_lock());
  return start_device(device) ? CUDA_SUCCESS : CUDA_ERROR_DEVICE_UNAVAILABLE;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  clean_up([&] { context_stack().push_back(context->device); });
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  clean_up([&] {
    context_stack().empty() ? record_violation("a pop without a context")
                            : context_stack().pop_back();
  });
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return runtime_call([&] {
    *properties = {};
    std::strncpy(properties->name, "CUDA mock (not a GPU)", sizeof(properties->name) - 1);
    properties->totalGlobalMem = settings().memory;
    properties->major = settings().is_consumer_card ? 8 : 9;
    properties->minor = settings().is_consumer_card ? 9 : 0;
    properties->multiProcessorCount = 132;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  return runtime_call([&] {
    const std::map<cudaDeviceAttr, int> known = {
        {cudaDevAttrSingleToDoublePrecisionPerfRatio, settings().is_consumer_card ? 64 : 2},
        {cudaDevAttrMemoryPoolsSupported, settings().has_pools ? 1 : 0}};
    *value = known.at(which);
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call([&] {
    *total = settings().memory;
    *free = settings().memory - counts().live_bytes - idle_pool_bytes();
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return runtime_call([&] {
    attributes->device = device_of(address);
    attributes->type = attributes->device >= 0 ? cudaMemoryTypeDevice
                       : is_pinned(address, 1) ? cudaMemoryTypeHost
                                               : cudaMemoryTypeUnregistered;
  });
}

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return runtime_call([&] { *address = allocate(bytes); });
}

cudaError_t cudaFree(void* address) {
  return clean_up([&] { release(address); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return runtime_call([&] {
    require(settings().has_pools, "a pool on a device that has none");
    require(properties->allocType == cudaMemAllocationTypePinned &&
                properties->location.type == cudaMemLocationTypeDevice,
            "wrong pool properties");
    ++counts().set_ups;
    pools.insert(*pool = new CUmemPoolHandle_st);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return clean_up([&] {
    pool->resize(0, 0);
    pools.erase(pool);
    delete pool;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*which*/, void* value) {
  return runtime_call([&] {
    require(pool != nullptr && *static_cast<std::uint64_t*>(value) > 0, "a wrong pool setting");
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return runtime_call([&] {
    *static_cast<std::uint64_t*>(value) =
        which == cudaMemPoolAttrUsedMemCurrent ? pool->used : pool->reserved;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept) {
  return runtime_call([&] {
    pool->resize(pool->used, std::clamp(static_cast<Index>(kept), pool->used, pool->reserved));
  });
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return runtime_call([&] {
    require(pool != nullptr && stream != nullptr, "an allocation without a pool or a stream");
    *address = allocate(bytes);
    const Index used = pool->used + (pool->blocks[*address] = static_cast<Index>(bytes));
    pool->resize(used, std::max(used, pool->reserved));
  });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t /*stream*/) {
  return clean_up([&] {
    for (cudaMemPool_t pool : pools) {
      if (const auto block = pool->blocks.extract(address))
        pool->resize(pool->used - block.mapped(), pool->reserved);
    }
    release(address);
  });
}

cudaError_t cudaMemsetAsync(void* address, int value, std::size_t bytes, cudaStream_t stream) {
  return runtime_call([&] {
    const Memory memory = resolve(address, static_cast<Index>(bytes));
    enqueue(stream_of(stream), {[=] { std::memset(memory.get(), value, bytes); }, {}});
  });
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return runtime_call([&] {
    ++counts().set_ups;
    *address = std::malloc(bytes);
    pinned[static_cast<std::byte*>(*address)] = static_cast<Index>(bytes);
  });
}

cudaError_t cudaFreeHost(void* address) {
  return clean_up([&] {
    for (CUstream_st& stream : streams) retire(stream, stream.queued);  // as the real one waits
    pinned.erase(static_cast<std::byte*>(address));
    std::free(address);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return runtime_call([&] {
    ++counts().set_ups;
    *stream = &streams.emplace_back();
    (*stream)->device = current_device();
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return clean_up([&] {
    retire(*stream, stream->queued);
    stream->has_products = false;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return runtime_call([&] {
    ++counts().synchronizations;
    CUstream_st& stream = stream_of(handle);
    retire(stream, stream.queued);
    stream.has_products = false;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return runtime_call([&] { *event = new CUevent_st; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return clean_up([&] { delete event; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&] { *event = {&stream_of(stream), stream_of(stream).queued}; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&] {
    if (event->stream != nullptr) retire(*event->stream, event->position);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return runtime_call([&] {
    if (event->stream == nullptr) return;
    enqueue(stream_of(stream), {[mark = *event] { run(*mark.stream, mark.position); }, {}});
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto width = static_cast<Index>(bytes);
  return runtime_call([&] {
    queue_copy(to, width, from, width, {width, 1}, kind, stream_of(stream));
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&] {
    require(std::max(to_pitch, from_pitch) < std::size_t{1} << 31U,
            "a pitch beyond the device's limit");
    queue_copy(to, static_cast<Index>(to_pitch), from, static_cast<Index>(from_pitch),
               {static_cast<Index>(width), static_cast<Index>(height)}, kind, stream_of(stream));
  });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
