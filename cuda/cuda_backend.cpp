#include "cuda/cuda_backend.hpp"

#include <cmath>
#include <exception>

namespace gpupca::detail::cuda {
namespace {

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  return properties;
}

int solver_version() {
  int version = 0;
  check(cusolverGetVersion(&version), "cusolverGetVersion");
  return version;
}

void require_device(int device) {
  int count = 0;  // a failed call leaves it as it is
  const cudaError_t status = taken(cudaGetDeviceCount(&count));
  int driver = 0;
  if (status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess) {
    if (driver == 0) throw BackendError("no NVIDIA driver is installed");
    throw BackendError(text("the NVIDIA driver serves CUDA ", driver / 1000, ".",
                            driver % 1000 / 10, ", and gpupca was built for CUDA ",
                            CUDART_VERSION / 1000));
  }
  if (status != cudaSuccess) throw BackendError(cudaGetErrorString(status));
  if (device < 0 || device >= count) {
    throw BackendError(text("there is no GPU number ", device, "; this machine has ", count));
  }
}

}  // namespace

CudaBackend::CudaBackend(int device, cudaStream_t callers_stream)
    : context_(device),
      device_(device),
      properties_(properties_of(device)),
      solver_version_(solver_version()),
      model_{properties_.multiProcessorCount, 10 * properties_.major + properties_.minor,
             attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device)},
      callers_stream_(callers_stream),
      stream_(new_stream()),
      callers_work_(new_event()),
      pool_(device, stream(), meter_),
      statuses_(stream()),
      transfers_(stream()),
      blas_(created<decltype(blas_)>("cublasCreate", cublasCreate)),
      solver_(created<decltype(solver_)>("cusolverDnCreate", cusolverDnCreate)),
      solver_params_(
          created<decltype(solver_params_)>("cusolverDnCreateParams", cusolverDnCreateParams)),
      solver_workspace_(
          created<decltype(solver_workspace_)>("cudaMalloc", cudaMalloc, kSolverBytes)) {
  check(cublasSetStream(blas_.get(), stream()), "cublasSetStream");
  check(cusolverDnSetStream(solver_.get(), stream()), "cusolverDnSetStream");
#if CUDART_VERSION >= 12020
  check(cusolverDnSetDeterministicMode(solver_.get(), CUSOLVER_DETERMINISTIC_RESULTS),
        "cusolverDnSetDeterministicMode");
#endif
  // This also fails here, and not in a fit, on a GPU that the module has no code for.
  use_int8_ = int8_is_exact();
  context_.pop();
}

// The members are destroyed with the context current; the last of them pops it.
CudaBackend::~CudaBackend() {
  context_.push();
  taken(cudaStreamSynchronize(stream()));
}

std::string CudaBackend::description() const {
  return text(properties_.name, ", ", bytes_text(static_cast<double>(properties_.totalGlobalMem)),
              ", compute capability ", properties_.major, ".", properties_.minor,
              use_int8_ ? "" : " (bytes multiply in float32: cuBLAS's int8 product failed)");
}

CostModel CudaBackend::costs() const {
  CostModel costs = fitted::gpu_costs(model_);
  // CUDA 12's Xsyevd is documented up to order 32768, but has failed from about 23,000.
  if (solver_version_ < 12000) costs.most_eigh_order = 23'000;
  return costs;
}

Capabilities CudaBackend::capabilities() const {
  using enum ElementType;
  const CostModel rates = costs();
  const double bytes = rates.gemm * (use_int8_ ? model_.byte_speedup() : fitted::kSyrkEfficiency);
  std::vector<ProductKind> own = {ProductKind::exact_bytes(bytes)};
  for (const ElementType type : {float32, float64}) {
    own.push_back({Operation::fused, Arithmetic::floating_point, type, type, epsilon_of(type),
                   rates.thin * rates.gemm_in(type), 2});
  }
  if (!use_int8_) return {rates, std::move(own), false};
  // Two slices on both sides, or four on one, make four int8 products.
  for (const Arithmetic arithmetic : {Arithmetic::exact_integer, Arithmetic::rounded_data})
    own.push_back(ProductKind::in_16_bits(arithmetic, bytes / 4));
  // Each of its two products reads the bytes, writes them as slices, and reads those.
  own.push_back({Operation::fused, Arithmetic::floating_point, uint8, float32, epsilon_of(float32),
                 bytes / 4, 6});
  return {rates, std::move(own), false};
}

// An eighth stays for this backend's own temporaries and the libraries' workspaces.
Index CudaBackend::free_bytes() const { return pool_.free_bytes() / 8 * 7; }

void CudaBackend::enter(int host_threads) {
  transfers_.set_host_threads(host_threads);
  context_.push();
  try {
    check(cudaEventRecord(callers_work_.get(), callers_stream_), "cudaEventRecord");
    check(cudaStreamWaitEvent(stream(), callers_work_.get(), 0), "cudaStreamWaitEvent");
  } catch (const Error&) {
    context_.pop();
    throw;
  }
}

void CudaBackend::leave() noexcept {
  // A call that failed may have left work that reads the caller's memory.
  if (std::uncaught_exceptions() > 0) {
    taken(cudaStreamSynchronize(stream()));
    statuses_.forget();
  }
  // What stays serves the next call, for which mapping memory again would take milliseconds.
  if (context_.depth() == 1) pool_.trim(static_cast<Index>(properties_.totalGlobalMem / 32));
  context_.pop();
}

void CudaBackend::release(void* memory) noexcept {
  if (context_.depth() > 0) return pool_.release(memory);
  context_.push();
  pool_.release(memory);
  leave();
}

// A kernel that follows a wrong pointer ends CUDA for the whole process.
void CudaBackend::require_accessible(MatrixView view) {
  for (const void* entry :
       {view.data, view.row_range(view.rows - 1, 1).col_range(view.cols - 1, 1).data}) {
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, entry), "cudaPointerGetAttributes");
    if (found.type != cudaMemoryTypeManaged &&
        (found.type != cudaMemoryTypeDevice || found.device != device_)) {
      throw InputError(
          text("a view that is marked as on the device is not in the memory of GPU ", device_));
    }
  }
}

void CudaBackend::download(MatrixView in, MutableView host) {
  transfers_.download(in, host);
  statuses_.require_success();
}

void CudaBackend::synchronize() {
  transfers_.synchronize();
  statuses_.require_success();
}

}  // namespace gpupca::detail::cuda

extern "C" GPUPCA_API gpupca::Backend* GPUPCA_BACKEND_ENTRY(int device, void* stream) {
  gpupca::detail::cuda::require_device(device);
  return new gpupca::detail::cuda::CudaBackend(device, static_cast<cudaStream_t>(stream));
}
