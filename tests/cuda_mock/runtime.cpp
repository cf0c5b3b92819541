// The runtime API. The real header declares these functions, and so checks their signatures.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "tests/cuda_mock/device.hpp"

using namespace cuda_mock;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::size_t position = 0;
};

struct CUmemPoolHandle_st {};

namespace {

std::map<const std::byte*, Index> pinned;
std::deque<CUstream_st> streams;  // never freed, so that an event may outlive its stream

template <class Body>
cudaError_t runtime_call(const Body& body) {
  return api_call<cudaError_t>({cudaErrorInvalidValue, cudaErrorNotSupported,
                                cudaErrorIllegalAddress, cudaErrorMemoryAllocation},
                               body);
}

/// Freeing works on a lost device too, so that tests can check for leaks.
template <class Body>
cudaError_t clean_up(const Body& body) {
  const std::lock_guard lock(big_lock());
  body();
  return cudaSuccess;
}

void require_pinned(const void* address, Index bytes) {
  const auto* start = static_cast<const std::byte*>(address);
  auto after = pinned.upper_bound(start);
  require(after != pinned.begin() &&
              start + bytes <= std::prev(after)->first + std::prev(after)->second,
          "an asynchronous copy with host memory that is not pinned");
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
  if (settings().driver_version < CUDART_VERSION / 1000 * 1000) return cudaErrorInsufficientDriver;
  if (settings().devices == 0) return cudaErrorNoDevice;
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
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDevice(int* device) {
  return clean_up([&] { *device = current_device(); });
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= settings().devices) return cudaErrorInvalidDevice;
  return clean_up([&] { current_device() = device; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return runtime_call([&] {
    *properties = {};
    std::strncpy(properties->name, "test double (not a GPU)", sizeof(properties->name) - 1);
    properties->totalGlobalMem = settings().memory;
    properties->major = 9;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  return runtime_call([&] {
    const std::map<cudaDeviceAttr, int> known = {
        {cudaDevAttrMultiProcessorCount, 132},
        {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
        {cudaDevAttrMemoryPoolsSupported, settings().has_pools ? 1 : 0}};
    *value = known.at(which);
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call([&] {
    *total = settings().memory;
    *free = settings().memory - counts().live_bytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return runtime_call([&] {
    attributes->device = device_of(address);
    attributes->type = attributes->device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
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
    *pool = new CUmemPoolHandle_st;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return clean_up([&] { delete pool; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*which*/, void* value) {
  return runtime_call([&] {
    require(pool != nullptr && *static_cast<std::uint64_t*>(value) > 0, "a wrong pool setting");
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*which*/,
                                    void* value) {
  return runtime_call([&] { *static_cast<std::uint64_t*>(value) = counts().live_bytes; });
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return runtime_call([&] {
    require(pool != nullptr && stream != nullptr, "an allocation without a pool or a stream");
    *address = allocate(bytes);
  });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t /*stream*/) { return cudaFree(address); }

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
