// cuBLAS's int8 product on tensor cores, its known-answer test, and what replaces it if it fails.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "core/base/narrow.hpp"
#include "core/base/random.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr Index kFloatDepth = 1024;  // 128^2 * 1024 = 2^24: float32 holds these sums exactly

struct Widen {
  Grid<const std::uint8_t> packed;
  Grid<float> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    out(i, j) = static_cast<std::int8_t>(packed(i, j));
  }
};

template <class T>
struct AddIntegers {
  Grid<T> in;
  Grid<std::int32_t> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    out(i, j) += static_cast<std::int32_t>(in(i, j));
  }
};

template <class T>
void add_integers(cudaStream_t stream, MutableView in, MutableView out) {
  for_each_item(stream, out.rows, out.cols, AddIntegers<T>{grid<T>(in), grid<std::int32_t>(out)});
}

}  // namespace

void CudaBackend::int8_gemm(MatrixView rows, MatrixView cols, MutableView out, bool add) {
  if (use_int8_) {
    const std::int32_t one = 1;
    const std::int32_t keep = add ? 1 : 0;
    const cublasStatus_t status =
        cublasGemmEx(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(cols.rows), narrow(rows.rows),
                     narrow(rows.cols), &one, cols.data, CUDA_R_8I, narrow(cols.row_stride),
                     rows.data, CUDA_R_8I, narrow(rows.row_stride), &keep, out.data, CUDA_R_32I,
                     narrow(out.row_stride), CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
    if (status == CUBLAS_STATUS_SUCCESS) return;
    if (is_testing_int8_) use_int8_ = false;
    if (use_int8_ && status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "int8 gemm");
  }
  if (!add) zero(out);
  const Scratch products(pool_, ElementType::float32, rows.rows, cols.rows);
  for (Index first = 0; first < rows.cols; first += kFloatDepth) {
    const Index depth = std::min(kFloatDepth, rows.cols - first);
    const Scratch left(pool_, ElementType::float32, rows.rows, depth);
    const Scratch right(pool_, ElementType::float32, cols.rows, depth);
    for (const auto& [from, to] : {std::pair(rows, left.view()), std::pair(cols, right.view())}) {
      for_each_item(stream(), to.rows, depth,
                    Widen{grid<std::uint8_t>(from.col_range(first, depth)), grid<float>(to)});
    }
    gemm(1, left.view(), right.view().transposed(), products.view(), false);
    add_integers<float>(stream(), products.view(), out);
  }
}

void CudaBackend::add_int8_products(MatrixView rows, MatrixView cols, MutableView out) {
  if (out.rows == rows.rows && out.cols == cols.rows && aligned(out))
    return int8_gemm(rows, cols, out, true);
  const Scratch padded(pool_, ElementType::int32, rows.rows, cols.rows);
  int8_gemm(rows, cols, padded.view(), false);
  add_integers<std::int32_t>(stream(), padded.view(), out);
}

bool CudaBackend::int8_is_exact() {
  // Large enough for the kernels that real work gets, with odd sizes and the extreme bytes.
  constexpr Index kOrder = 275;
  constexpr Index kDepth = 2101;
  Random random(1);
  std::vector<std::uint8_t> bytes(kDepth * kOrder);
  for (Index i = 0; i < kDepth * kOrder; ++i) {
    const Index column = i % kOrder;
    bytes[i] = column < 2 ? 255 * column : static_cast<std::uint8_t>(128 + 128 * random.next());
  }
  const Scratch data(pool_, ElementType::uint8, kDepth, kOrder);
  const Scratch memory(pool_, ElementType::int32, kOrder, round_up(kOrder, Slices::kUnit));
  const MutableView symmetric = memory.view().col_range(0, kOrder);
  upload(row_major(bytes.data(), kDepth, kOrder), data.view());
  zero(symmetric);
  is_testing_int8_ = true;
  // In two halves, so that the second is added to sums that are not 0.
  byte_syrk(data.view().row_range(0, kDepth / 2), symmetric);
  byte_syrk(data.view().row_range(kDepth / 2, kDepth - kDepth / 2), symmetric);
  is_testing_int8_ = false;
  std::vector<std::int32_t> found(kOrder * kOrder);
  download(symmetric, row_major(found.data(), kOrder, kOrder));

  // Every entry counts in w' S w = |B w|^2, which the host finds in one pass, modulo 2^64.
  std::vector<std::uint64_t> weights(kOrder);
  for (std::uint64_t& weight : weights)
    weight = static_cast<std::uint64_t>(0x1p30 * (1 + random.next())) | 1U;
  std::uint64_t difference = 0;
  for (Index r = 0; r < kDepth; ++r) {
    std::uint64_t product = 0;
    for (Index j = 0; j < kOrder; ++j) product += weights[j] * (bytes[r * kOrder + j] - 128);
    difference += product * product;
  }
  for (Index i = 0; i < kOrder; ++i) {
    for (Index j = 0; j <= i; ++j)
      difference -= weights[i] * weights[j] * found[i * kOrder + j] * (i == j ? 1 : 2);
  }
  return use_int8_ && difference == 0;
}

}  // namespace gpupca::detail::cuda
