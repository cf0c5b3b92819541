// Planted mistakes, each beside the correct call, to show that the mock catches them.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "cuda/grid.hpp"
#include "tests/cuda_mock/control.hpp"

namespace gpupca::detail::cuda {
namespace {

using Violations = std::vector<std::string>;
using cuda_mock::take_violations;

class Planted : public testing::Test {
 protected:
  static constexpr int kEntries = 4096;

  void SetUp() override {
    cublasSetStream(blas_.get(), stream());
    cusolverDnSetStream(solver_.get(), stream());
    std::iota(host(), host() + kEntries, 1);
    cudaMemcpyAsync(device(), host(), 6 * sizeof(double), cudaMemcpyHostToDevice, stream());
    cudaStreamSynchronize(stream());
  }

  cudaStream_t stream() { return stream_.get(); }
  double* host() { return static_cast<double*>(host_.get()); }
  /// It starts with the 2 x 3 matrix [1 3 5; 2 4 6].
  double* device(int offset = 0) { return static_cast<double*>(device_.get()) + offset; }

  void start_download(int offset) {
    cudaMemcpyAsync(host(), device(offset), sizeof(double), cudaMemcpyDeviceToHost, stream());
  }
  double downloaded(int offset) {
    start_download(offset);
    cudaStreamSynchronize(stream());
    return host()[0];
  }

  /// device(10) = op(a) a', with `depth` terms in each sum.
  cublasStatus_t square(const double* a, cublasOperation_t op, int depth) {
    const double one = 1;
    const double none = 0;
    return cublasDgemm_64(blas_.get(), op, CUBLAS_OP_T, 2, 2, depth, &one, a, 2, device(), 2, &none,
                          device(10), 2);
  }

  cusolverStatus_t factor(std::size_t missing_bytes) {
    std::size_t bytes = 0;
    std::size_t host_bytes = 0;
    cusolverDnXgeqrf_bufferSize(solver_.get(), nullptr, 2, 2, CUDA_R_64F, device(), 2, CUDA_R_64F,
                                device(10), CUDA_R_64F, &bytes, &host_bytes);
    return cusolverDnXgeqrf(solver_.get(), nullptr, 2, 2, CUDA_R_64F, device(), 2, CUDA_R_64F,
                            device(10), CUDA_R_64F, device(100), bytes - missing_bytes, nullptr, 0,
                            reinterpret_cast<int*>(device(20)));
  }

  cublasStatus_t int8_product(cublasOperation_t op, int depth) {
    const int one = 1;
    return cublasGemmEx(blas_.get(), op, CUBLAS_OP_N, 16, 16, depth, &one, device(), CUDA_R_8I, 16,
                        device(), CUDA_R_8I, 16, &one, device(512), CUDA_R_32I, 16,
                        CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  }

 private:
  Stream stream_ = new_stream();
  Owned<void*, cudaFree> device_ =
      created<decltype(device_)>("", cudaMalloc, kEntries * sizeof(double));
  Owned<void*, cudaFreeHost> host_ =
      created<decltype(host_)>("", cudaHostAlloc, kEntries * sizeof(double), 0);
  Owned<cublasHandle_t, cublasDestroy> blas_ = created<decltype(blas_)>("", cublasCreate);
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_ =
      created<decltype(solver_)>("", cusolverDnCreate);
};

TEST_F(Planted, Transpose) {
  EXPECT_EQ(square(device(), CUBLAS_OP_N, 3), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(downloaded(10), 1 + 9 + 25);
  EXPECT_EQ(square(device(), CUBLAS_OP_T, 3), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(take_violations(), Violations{"a leading dimension is smaller than the rows"});
  square(device(), CUBLAS_OP_T, 2);
  EXPECT_EQ(downloaded(10), 1 + 2 * 3)
      << "where the shapes allow it, the value is wrong: not 1 + 3 * 3";
}

TEST_F(Planted, MissingSynchronize) {
  start_download(4);
  square(device(), CUBLAS_OP_N, 3);
  EXPECT_TRUE(std::isnan(host()[0]));
  cudaStreamSynchronize(stream());
  EXPECT_EQ(host()[0], 5);
}

TEST_F(Planted, BufferReusedWhileItIsSent) {
  cudaMemcpyAsync(device(), host(), sizeof(double), cudaMemcpyHostToDevice, stream());
  host()[0] = -1;
  cudaStreamSynchronize(stream());
  EXPECT_EQ(take_violations(), Violations{"the host changed a buffer while it was being sent"});
}

TEST_F(Planted, MissingWaitForAnotherStream) {
  const Stream other = new_stream();
  cudaMemcpyAsync(device(50), host() + 8, sizeof(double), cudaMemcpyHostToDevice, other.get());
  EXPECT_TRUE(std::isnan(downloaded(50))) << "fresh memory is poisoned, too";
  const Event sent = new_event();
  cudaEventRecord(sent.get(), other.get());
  cudaStreamWaitEvent(stream(), sent.get(), 0);
  EXPECT_EQ(downloaded(50), 9);
}

TEST_F(Planted, ItemsThatDependOnTheirOrder) {
  const Grid<double> square = grid<double>(on_device(row_major(device(100), 8, 8)));
  for (const bool down : {false, true}) {
    for_each_item(stream(), 8, 8, [&](Index i, Index j) { square(i, j) = 0; });
    for_each_item(stream(), 8, 8, [&](Index i, Index j) {
      square(i, j) = 1 + (down ? (i > 0 ? square(i - 1, j) : 0) : (j > 0 ? square(i, j - 1) : 0));
    });
    EXPECT_LT(std::accumulate(&square(0, 0), &square(0, 0) + 64, 0.0), 8 * (8 * 9 / 2));
  }
}

TEST_F(Planted, UnreadInfo) {
  EXPECT_EQ(factor(0), CUSOLVER_STATUS_SUCCESS);
  downloaded(20);
  EXPECT_EQ(take_violations(), Violations{});
  factor(0);
  cudaStreamSynchronize(stream());
  EXPECT_EQ(take_violations(), Violations{"the info of geqrf was not read"});
}

TEST_F(Planted, ShortWorkspace) {
  EXPECT_EQ(factor(1), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(take_violations(), Violations{"a short workspace for geqrf"});
}

TEST_F(Planted, PointerOfTheWrongSide) {
  square(host(), CUBLAS_OP_N, 3);
  square(device(kEntries - 3), CUBLAS_OP_N, 3);
  cudaMemcpyAsync(device(), device(8), 8, cudaMemcpyHostToDevice, stream());
  EXPECT_EQ(take_violations(),
            (Violations{"a host or freed pointer where a device pointer belongs",
                        "an access beyond the end of an allocation",
                        "an asynchronous copy with host memory that is not pinned"}));
}

TEST_F(Planted, UnsupportedInt8Product) {
  EXPECT_EQ(int8_product(CUBLAS_OP_T, 16), CUBLAS_STATUS_SUCCESS);
  int8_product(CUBLAS_OP_N, 16);
  int8_product(CUBLAS_OP_T, 13);
  EXPECT_EQ(take_violations(),
            (Violations{"an int8 layout other than TN", "a misaligned int8 product"}));
}

}  // namespace
}  // namespace gpupca::detail::cuda
