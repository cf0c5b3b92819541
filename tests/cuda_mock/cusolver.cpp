#include <cusolverDn.h>

#include <algorithm>
#include <cmath>

#include "tests/cuda_mock/device.hpp"
#include "tests/support/fortran.hpp"

using namespace cuda_mock;
using gpupca::detail::cpu::Lapack;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cusolverDnContext {
  int device = current_device();
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};
struct gesvdjInfo {};

namespace {

template <class Body>
cusolverStatus_t solver_call(const Body& body) {
  return api_call<cusolverStatus_t>(
      {CUSOLVER_STATUS_INVALID_VALUE, CUSOLVER_STATUS_NOT_SUPPORTED,
       CUSOLVER_STATUS_EXECUTION_FAILED, CUSOLVER_STATUS_ALLOC_FAILED},
      body);
}

template <class Object>
cusolverStatus_t create(Object** object) {
  return solver_call([&] { *object = new Object; });
}

template <class Object>
cusolverStatus_t destroy(Object* object) {
  delete object;
  return CUSOLVER_STATUS_SUCCESS;
}

/// The sizes that the mock asks for. They depend on the shape, so that a stale one is too short.
struct Workspace {
  void* device;
  std::size_t device_bytes;
  void* host = nullptr;
  std::size_t host_bytes = 0;

  static std::size_t entries_for(Index m, Index n) { return 3 * m + 5 * n + 7; }
};

cusolverStatus_t query(Index m, Index n, std::size_t* device_bytes, std::size_t* host_bytes,
                       bool uses_host) {
  return solver_call([&] {
    *device_bytes = 8 * Workspace::entries_for(m, n);
    *host_bytes = uses_host ? n : 0;
  });
}

cusolverStatus_t query(Index m, Index n, int* entries) {
  return solver_call([&] { *entries = static_cast<int>(Workspace::entries_for(m, n)); });
}

void require_workspace(cusolverDnHandle_t handle, const std::string& routine,
                       const Workspace& given, std::size_t device_bytes, std::size_t host_bytes) {
  require(handle->device == current_device(), "a cuSOLVER handle of a device that is not current");
  require(given.device_bytes >= device_bytes && given.host_bytes >= host_bytes,
          "a short workspace for " + routine);
  require(host_bytes == 0 || (given.host != nullptr && device_of(given.host) < 0),
          "a host workspace that is not on the host");
  launch_on(handle->stream);
}

/// Checks and poisons the workspaces, runs `body`, and writes `info`. The status says nothing of
/// it.
template <class Body>
cusolverStatus_t solve(cusolverDnHandle_t handle, const std::string& routine,
                       const Workspace& given, std::size_t device_bytes, std::size_t host_bytes,
                       int* info, const Body& body) {
  return solver_call([&] {
    require_workspace(handle, routine, given, device_bytes, host_bytes);
    const auto size = static_cast<Index>(given.device_bytes);
    poison(resolve(given.device, size).get(), size);
    if (host_bytes > 0) poison(given.host, static_cast<Index>(host_bytes));
    int* word = matrix<int>(info, 1, 1, 1);
    // No manual promises that a routine which succeeds writes its word.
    if (const int status = settings().failing_routine == routine ? 1 : body()) *word = status;
    note_info_written(info, routine);
  });
}

/// A huge or non-finite entry can end the CUDA context. `uplo` is the part that is read.
template <class T>
T* input(void* address, Index rows, Index cols, Index stride,
         cublasFillMode_t uplo = CUBLAS_FILL_MODE_FULL) {
  T* a = matrix<T>(address, rows, cols, stride);
  bool moderate = true;
  for (Index j = 0; j < cols; ++j) {
    const Index end = uplo == CUBLAS_FILL_MODE_UPPER ? j + 1 : rows;
    for (Index i = uplo == CUBLAS_FILL_MODE_LOWER ? j : 0; i < end; ++i)
      moderate = moderate && std::abs(a[j * stride + i]) < 1e12;
  }
  require(moderate, "a factorization of NaN or of huge entries");
  return a;
}

template <class Function>
int with_type(std::initializer_list<cudaDataType> types, const Function& function) {
  const cudaDataType type = *types.begin();
  require(std::count(types.begin(), types.end(), type) == std::ssize(types), "mixed precision");
  require(type == CUDA_R_32F || type == CUDA_R_64F, "a type that is not real");
  return type == CUDA_R_32F ? function(float{}) : function(double{});
}

template <class T>
int lapack_syevd(cusolverEigMode_t ws, cublasFillMode_t uplo, Index n, void* a, Index lda,
                 void* w) {
  require(ws == CUSOLVER_EIG_MODE_VECTOR, "syevd without vectors is not in the mock");
  const int order = static_cast<int>(n);
  const int stride = static_cast<int>(lda);
  const int size = 2 * order * order + 80 * order + 1;
  std::vector<T> work(size);
  std::vector<int> indices(size);
  int status = 0;
  std::get<gpupca::test::Syevd<T>*>(std::pair(&gpupca::test::ssyevd_, &gpupca::test::dsyevd_))(
      "V", uplo == CUBLAS_FILL_MODE_UPPER ? "U" : "L", &order, input<T>(a, n, n, lda, uplo),
      &stride, matrix<T>(w, n, 1, n), work.data(), &size, indices.data(), &size, &status, 1, 1);
  return status;
}

/// The thin SVD of an m x n matrix, which is then poisoned. `u` or `vt` may be null.
int lapack_svd(int m, int n, double* a, int lda, double* s, double* u, int ldu, double* vt,
               int ldvt) {
  const int size = 80 * (m + n);
  std::vector<double> work(size);
  int info = 0;
  gpupca::test::dgesvd_(u != nullptr ? "S" : "N", vt != nullptr ? "S" : "N", &m, &n, a, &lda, s, u,
                        &ldu, vt, &ldvt, work.data(), &size, &info, 1, 1);
  for (Index j = 0; j < n; ++j) poison(a + j * lda, m * Index{sizeof(double)});
  return info;
}

template <class T>
cusolverStatus_t orgqr(cusolverDnHandle_t handle, int m, int n, int k, T* a, int lda, const T* tau,
                       T* work, int entries, int* info) {
  return solve(handle, "orgqr", {work, entries * sizeof(T)},
               Workspace::entries_for(m, n) * sizeof(T), 0, info, [&] {
                 require(m >= n && n >= k, "orgqr needs m >= n >= k");
                 const int size = 64 * n;
                 std::vector<T> scratch(size);
                 int status = 0;
                 Lapack<T>::orgqr(&m, &n, &k, input<T>(a, m, n, lda), &lda, matrix<T>(tau, k, 1, k),
                                  scratch.data(), &size, &status);
                 return status;
               });
}

}  // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  ++counts().set_ups;
  return create(handle);
}
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) { return destroy(handle); }
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) { return create(params); }
cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) { return destroy(params); }
cusolverStatus_t cusolverDnCreateGesvdjInfo(gesvdjInfo_t* info) { return create(info); }
cusolverStatus_t cusolverDnDestroyGesvdjInfo(gesvdjInfo_t info) { return destroy(info); }

cusolverStatus_t cusolverGetVersion(int* version) {
  return solver_call([&] { *version = settings().solver_version; });
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return solver_call([&] { handle->stream = stream; });
}

#if CUDART_VERSION >= 12020
cusolverStatus_t cusolverDnSetDeterministicMode(cusolverDnHandle_t /*handle*/,
                                                cusolverDeterministicMode_t mode) {
  return solver_call(
      [&] { require(mode == CUSOLVER_DETERMINISTIC_RESULTS, "results that need not repeat"); });
}
#endif

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                             cusolverEigMode_t, cublasFillMode_t, int64_t n,
                                             cudaDataType, const void*, int64_t, cudaDataType,
                                             const void*, cudaDataType, size_t* device_bytes,
                                             size_t* host_bytes) {
  if (settings().solver_version < 12000 && n > 23000) return CUSOLVER_STATUS_INVALID_VALUE;
  return query(n, n, device_bytes, host_bytes, true);
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t,
                                  cusolverEigMode_t ws, cublasFillMode_t uplo, int64_t n,
                                  cudaDataType a_type, void* a, int64_t lda, cudaDataType w_type,
                                  void* w, cudaDataType compute, void* device, size_t device_bytes,
                                  void* host, size_t host_bytes, int* info) {
  return solve(handle, "syevd", {device, device_bytes, host, host_bytes},
               8 * Workspace::entries_for(n, n), n, info, [&] {
                 ++counts().syevd_calls;
                 return with_type({a_type, w_type, compute}, [&]<class T>(T) {
                   return lapack_syevd<T>(ws, uplo, n, a, lda, w);
                 });
               });
}

#if CUSOLVER_VERSION >= 11701
cusolverStatus_t cusolverDnXsyevBatched_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                                   cusolverEigMode_t, cublasFillMode_t, int64_t n,
                                                   cudaDataType, const void*, int64_t, cudaDataType,
                                                   const void*, cudaDataType, size_t* device_bytes,
                                                   size_t* host_bytes, int64_t count) {
  if (settings().solver_version < 11701) record_violation("this cuSOLVER has no XsyevBatched");
  return query(count * (settings().batches_need_much_memory ? 14 * n * n : 1), n, device_bytes,
               host_bytes, true);
}

// With `failing_routine`, the second matrix does not converge.
cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t,
                                        cusolverEigMode_t ws, cublasFillMode_t uplo, int64_t n,
                                        cudaDataType a_type, void* a, int64_t lda,
                                        cudaDataType w_type, void* w, cudaDataType compute,
                                        void* device, size_t device_bytes, void* host,
                                        size_t host_bytes, int* info, int64_t count) {
  return solver_call([&] {
    require(count >= 1 && count <= 32768 && n * lda * count * 8 < int64_t{1} << 31,
            "a batch beyond XsyevBatched's limits");
    const Workspace given{device, device_bytes, host, host_bytes};
    require_workspace(handle, "syevBatched", given, 8 * Workspace::entries_for(count, n), n);
    const auto size = static_cast<Index>(device_bytes);
    const auto* bytes = matrix<char>(device, size, 1, size);
    require(std::count(bytes, bytes + size, 0) == size, "XsyevBatched's workspace is not zeroed");
    int* infos = matrix<int>(info, count, 1, count);
    for (Index i = 0; i < count; ++i) {
      const bool fails = i == 1 && settings().failing_routine == "syevBatched";
      infos[i] += fails ? 1 : with_type({a_type, w_type, compute}, [&]<class T>(T) {
        return lapack_syevd<T>(ws, uplo, n, static_cast<T*>(a) + i * n * lda, lda,
                               static_cast<T*>(w) + i * n);
      });
    }
  });
}
#endif

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, int64_t m,
                                             int64_t n, cudaDataType, const void*, int64_t,
                                             cudaDataType, const void*, cudaDataType,
                                             size_t* device_bytes, size_t* host_bytes) {
  return query(m + (settings().qr_needs_6_mib ? 1 << 18 : 0), n, device_bytes, host_bytes, false);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t, int64_t m,
                                  int64_t n, cudaDataType a_type, void* a, int64_t lda,
                                  cudaDataType tau_type, void* tau, cudaDataType compute,
                                  void* device, size_t device_bytes, void* host, size_t host_bytes,
                                  int* info) {
  return solve(handle, "geqrf", {device, device_bytes, host, host_bytes},
               8 * Workspace::entries_for(m, n), 0, info, [&] {
                 return with_type({a_type, tau_type, compute}, [&]<class T>(T) {
                   const int rows = static_cast<int>(m);
                   const int cols = static_cast<int>(n);
                   const int stride = static_cast<int>(lda);
                   const int size = 64 * cols;
                   std::vector<T> work(size);
                   int status = 0;
                   std::get<typename gpupca::detail::cpu::LapackTypes<T>::Geqlf*>(
                       std::pair(&gpupca::test::sgeqrf_, &gpupca::test::dgeqrf_))(
                       &rows, &cols, input<T>(a, m, n, lda), &stride,
                       matrix<T>(tau, std::min(m, n), 1, n), work.data(), &size, &status);
                   return status;
                 });
               });
}

cusolverStatus_t cusolverDnSorgqr_bufferSize(cusolverDnHandle_t, int m, int n, int, const float*,
                                             int, const float*, int* entries) {
  return query(m, n, entries);
}

cusolverStatus_t cusolverDnDorgqr_bufferSize(cusolverDnHandle_t, int m, int n, int, const double*,
                                             int, const double*, int* entries) {
  return query(m, n, entries);
}

cusolverStatus_t cusolverDnSorgqr(cusolverDnHandle_t handle, int m, int n, int k, float* a, int lda,
                                  const float* tau, float* work, int entries, int* info) {
  return orgqr(handle, m, n, k, a, lda, tau, work, entries, info);
}

cusolverStatus_t cusolverDnDorgqr(cusolverDnHandle_t handle, int m, int n, int k, double* a,
                                  int lda, const double* tau, double* work, int entries,
                                  int* info) {
  return orgqr(handle, m, n, k, a, lda, tau, work, entries, info);
}

cusolverStatus_t cusolverDnDgesvdj_bufferSize(cusolverDnHandle_t, cusolverEigMode_t, int, int m,
                                              int n, const double*, int, const double*,
                                              const double*, int, const double*, int, int* entries,
                                              gesvdjInfo_t) {
  return query(m, n, entries);
}

cusolverStatus_t cusolverDnDgesvdj(cusolverDnHandle_t handle, cusolverEigMode_t, int economy, int m,
                                   int n, double* a, int lda, double* s, double* u, int ldu,
                                   double* v, int ldv, double* work, int entries, int* info,
                                   gesvdjInfo_t params) {
  return solve(handle, "gesvdj", {work, entries * sizeof(double)}, 8 * Workspace::entries_for(m, n),
               0, info, [&] {
                 require(params != nullptr && (economy == 1 || m == n),
                         "gesvdj without settings, or not thin");
                 const int count = std::min(m, n);
                 std::vector<double> vt(Index{count} * n);
                 const int status = lapack_svd(
                     m, n, input<double>(a, m, n, lda), lda, matrix<double>(s, count, 1, count),
                     matrix<double>(u, m, count, ldu), ldu, vt.data(), count);
                 auto* out = matrix<double>(v, n, count, ldv);  // V, not its transpose
                 for (Index j = 0; j < count; ++j) {
                   for (Index i = 0; i < n; ++i) out[j * ldv + i] = vt[i * count + j];
                 }
                 if (settings().jacobi_is_inexact) out[0] += 1e-10;
                 return status;
               });
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, signed char,
                                             signed char, int64_t m, int64_t n, cudaDataType,
                                             const void*, int64_t, cudaDataType, const void*,
                                             cudaDataType, const void*, int64_t, cudaDataType,
                                             const void*, int64_t, cudaDataType,
                                             size_t* device_bytes, size_t* host_bytes) {
  return query(m, n, device_bytes, host_bytes, true);
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t, signed char job_u,
                                  signed char job_vt, int64_t m, int64_t n, cudaDataType a_type,
                                  void* a, int64_t lda, cudaDataType s_type, void* s,
                                  cudaDataType u_type, void* u, int64_t ldu, cudaDataType vt_type,
                                  void* vt, int64_t ldvt, cudaDataType compute, void* device,
                                  size_t device_bytes, void* host, size_t host_bytes, int* info) {
  return solve(handle, "gesvd", {device, device_bytes, host, host_bytes},
               8 * Workspace::entries_for(m, n), n, info, [&] {
                 require(m == n && job_u != 'O' && job_vt != 'O',
                         "the mock's gesvd is square and not in place");
                 require(a_type == CUDA_R_64F, "the mock's gesvd is float64");
                 ++counts().gesvd_calls;
                 return with_type({a_type, s_type, u_type, vt_type, compute}, [&](auto) {
                   auto* left = matrix<double>(u, m, m, ldu);
                   auto* right = matrix<double>(vt, n, n, ldvt);
                   return lapack_svd(static_cast<int>(m), static_cast<int>(n),
                                     input<double>(a, m, n, lda), static_cast<int>(lda),
                                     matrix<double>(s, n, 1, n), job_u == 'N' ? nullptr : left,
                                     static_cast<int>(ldu), job_vt == 'N' ? nullptr : right,
                                     static_cast<int>(ldvt));
                 });
               });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
