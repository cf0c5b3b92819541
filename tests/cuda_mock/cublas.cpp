#include <cublas_v2.h>

#include <algorithm>

#include "tests/cuda_mock/device.hpp"
#include "tests/support/fortran.hpp"

using namespace cuda_mock;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cublasContext {
  int device = current_device();
  cudaStream_t stream = nullptr;
};

namespace {

template <class Body>
cublasStatus_t blas_call(const Body& body) {
  return api_call<cublasStatus_t>({CUBLAS_STATUS_INVALID_VALUE, CUBLAS_STATUS_NOT_SUPPORTED,
                                   CUBLAS_STATUS_EXECUTION_FAILED, CUBLAS_STATUS_ALLOC_FAILED},
                                  body);
}

template <class Body>
cublasStatus_t product(cublasHandle_t handle, const void* alpha, const void* beta,
                       const Body& body) {
  return blas_call([&] {
    require(handle->device == current_device(), "a cuBLAS handle of a device that is not current");
    require(device_of(alpha) < 0 && device_of(beta) < 0, "a device pointer for alpha or beta");
    launch_on(handle->stream);
    handle->stream->has_products = true;
    body();
  });
}

/// A column-major matrix without gaps.
template <class T>
struct Packed {
  template <class Entry>
  Packed(Index row_count, Index col_count, const Entry& entry)
      : rows(static_cast<int>(row_count)),
        cols(static_cast<int>(col_count)),
        entries(row_count * col_count) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) entries[j * rows + i] = entry(i, j);
    }
  }

  int rows;
  int cols;
  std::vector<T> entries;
};

/// op(A), which is rows x cols, or its transpose if `turn`.
template <class T, class Stored = T>
Packed<T> operand(const void* address, cublasOperation_t op, Index rows, Index cols, Index stride,
                  bool turn = false) {
  const bool plain = op == CUBLAS_OP_N;
  const Stored* a = matrix<Stored>(address, plain ? rows : cols, plain ? cols : rows, stride);
  const bool as_stored = plain != turn;
  return {turn ? cols : rows, turn ? rows : cols,
          [&](Index i, Index j) { return as_stored ? a[j * stride + i] : a[i * stride + j]; }};
}

/// a b'. A GPU adds the terms of a float32 sum in one chain, less accurately than BLAS; so does
/// this.
template <class T>
std::vector<T> times_transpose(const Packed<T>& a, const Packed<T>& b) {
  std::vector<T> c(Index{a.rows} * b.rows);
  const T one = 1;
  const int unit = 1;
  if constexpr (std::is_same_v<T, double>) {
    gpupca::test::dgemm_("N", "T", &a.rows, &b.rows, &a.cols, &one, a.entries.data(), &a.rows,
                         b.entries.data(), &b.rows, &one, c.data(), &a.rows, 1, 1);
  } else {
    for (Index k = 0; k < a.cols; ++k) {
      gpupca::test::sger_(&a.rows, &b.rows, &one, &a.entries[k * a.rows], &unit,
                          &b.entries[k * b.rows], &unit, c.data(), &a.rows);
    }
  }
  return c;
}

/// c = alpha a b' + beta c, in one triangle or all. With beta = 0, c is not read.
template <class T>
void update(T alpha, const Packed<T>& a, const Packed<T>& b, T beta, T* address, Index stride,
            cublasFillMode_t part = CUBLAS_FILL_MODE_FULL) {
  T* c = matrix<T>(address, a.rows, b.rows, stride);
  const std::vector<T> products = times_transpose(a, b);
  for (Index j = 0; j < b.rows; ++j) {
    const Index end = part == CUBLAS_FILL_MODE_UPPER ? j + 1 : a.rows;
    for (Index i = part == CUBLAS_FILL_MODE_LOWER ? j : 0; i < end; ++i) {
      c[j * stride + i] =
          alpha * products[j * a.rows + i] + (beta == 0 ? 0 : beta * c[j * stride + i]);
    }
  }
}

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, Index m,
                    Index n, Index k, const T* alpha, const T* a, Index lda, const T* b, Index ldb,
                    const T* beta, T* c, Index ldc) {
  return product(handle, alpha, beta, [&] {
    require(c != a && c != b, "a product in place");
    update(*alpha, operand<T>(a, op_a, m, k, lda), operand<T>(b, op_b, k, n, ldb, true), *beta, c,
           ldc);
  });
}

template <class T>
cublasStatus_t syrk(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, Index n,
                    Index k, const T* alpha, const T* a, Index lda, const T* beta, T* c,
                    Index ldc) {
  return product(handle, alpha, beta, [&] {
    const Packed<T> factor = operand<T>(a, op, n, k, lda);
    update(*alpha, factor, factor, *beta, c, ldc, uplo);
  });
}

template <class T>
cublasStatus_t symm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, Index m,
                    Index n, const T* alpha, const T* address, Index lda, const T* b, Index ldb,
                    const T* beta, T* c, Index ldc) {
  return product(handle, alpha, beta, [&] {
    require(side == CUBLAS_SIDE_LEFT, "symm from the right is not in the mock");
    const T* a = matrix<T>(address, m, m, lda);
    const Packed<T> whole(m, m, [&](Index i, Index j) {
      return (i <= j) == (uplo == CUBLAS_FILL_MODE_UPPER) ? a[j * lda + i] : a[i * lda + j];
    });
    update(*alpha, whole, operand<T>(b, CUBLAS_OP_N, m, n, ldb, true), *beta, c, ldc);
  });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return blas_call([&] {
    ++counts().set_ups;
    *handle = new cublasContext;
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  require_running();
  if (context_stack().empty() || context_stack().back() != handle->device)
    record_violation("destroying a cuBLAS handle of a device that is not current");
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return blas_call([&] { handle->stream = stream; });
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_EXECUTION_FAILED ? "the function failed to launch"
                                                  : "an unsupported value";
}

#define DEFINE_REAL_PRODUCTS(T, GEMM, SYRK, SYMM)                                                \
  cublasStatus_t GEMM(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,     \
                      int64_t m, int64_t n, int64_t k, const T* alpha, const T* a, int64_t lda,  \
                      const T* b, int64_t ldb, const T* beta, std::add_pointer_t<T> c,           \
                      int64_t ldc) {                                                             \
    return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);               \
  }                                                                                              \
  cublasStatus_t SYRK(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op,        \
                      int64_t n, int64_t k, const T* alpha, const T* a, int64_t lda,             \
                      const T* beta, std::add_pointer_t<T> c, int64_t ldc) {                     \
    return syrk(handle, uplo, op, n, k, alpha, a, lda, beta, c, ldc);                            \
  }                                                                                              \
  cublasStatus_t SYMM(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                      int64_t m, int64_t n, const T* alpha, const T* a, int64_t lda, const T* b, \
                      int64_t ldb, const T* beta, std::add_pointer_t<T> c, int64_t ldc) {        \
    return symm(handle, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);                  \
  }

DEFINE_REAL_PRODUCTS(float, cublasSgemm_64, cublasSsyrk_64, cublasSsymm_64)
DEFINE_REAL_PRODUCTS(double, cublasDgemm_64, cublasDsyrk_64, cublasDsymm_64)

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t op_a,
                                            cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                            const double* alpha, const double* a, int64_t lda,
                                            long long a_step, const double* b, int64_t ldb,
                                            long long b_step, const double* beta, double* c,
                                            int64_t ldc, long long c_step, int64_t count) {
  return product(handle, alpha, beta, [&] {
    require(count > 0 && c_step >= (n - 1) * ldc + m, "a batch whose results overlap");
    for (Index i = 0; i < count; ++i) {
      update(*alpha, operand<double>(a + i * a_step, op_a, m, k, lda),
             operand<double>(b + i * b_step, op_b, k, n, ldb, true), *beta, c + i * c_step, ldc);
    }
  });
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                            int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return product(handle, alpha, beta, [&] {
    using enum Settings::Int8;
    const Settings::Int8 int8 = settings().int8;
    const std::int32_t keep = int8 == ignores_beta ? 0 : *static_cast<const std::int32_t*>(beta);
    const auto aligned = [](const void* address) {
      return reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
    };
    require(a_type == CUDA_R_8I && b_type == CUDA_R_8I && c_type == CUDA_R_32I &&
                compute == CUBLAS_COMPUTE_32I && algorithm == CUBLAS_GEMM_DEFAULT,
            "GemmEx on other types than signed bytes");
    require(op_a == CUBLAS_OP_T && op_b == CUBLAS_OP_N, "an int8 layout other than TN");
    require(*static_cast<const std::int32_t*>(alpha) == 1 && (keep == 0 || keep == 1),
            "an int8 alpha or beta beyond 0 and 1");
    require(
        (m | n | k | lda | ldb) % 16 == 0 && ldc % 4 == 0 && aligned(a) && aligned(b) && aligned(c),
        "a misaligned int8 product");
    if (int8 == unsupported || n > 65536) throw Refusal{Refusal::Kind::unsupported};
    if (int8 == fails) throw Refusal{};
    ++counts().int8_products;
    std::vector<double> products =
        times_transpose(operand<double, std::int8_t>(a, op_a, m, k, lda),
                        operand<double, std::int8_t>(b, op_b, k, n, ldb, true));
    if (int8 == wrong) products[Index{n / 2} * m] += 1;
    auto* out = matrix<std::int32_t>(c, m, n, ldc);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < m; ++i) {
        const double sum = products[j * m + i] + static_cast<double>(keep) * out[j * ldc + i];
        if (std::abs(sum) >= 0x1p31) require(false, "an int8 product overflowed");
        out[j * ldc + i] = static_cast<std::int32_t>(sum);
      }
    }
  });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
