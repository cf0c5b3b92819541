// The exact product of bytes on int8 tensor cores. They take signed bytes, with the summed index
// contiguous in both operands and every size a multiple of 16, so the data is packed first.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "core/base/narrow.hpp"
#include "core/base/random.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/for_each.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr Index kUnit = 16;
constexpr Index kBandRows = 2048;  // the triangle is covered by bands, each one product
constexpr Index kPackedBytes = Index{128} << 20;
constexpr Index kFloatDepth = 1024;  // 128^2 * 1024 = 2^24: float32 holds these sums exactly

struct alignas(kUnit) Unit {
  std::uint8_t bytes[kUnit];
};

/// packed(column, unit) = 16 rows of that column, less 128; 0 outside the data.
struct Pack {
  Grid<const std::uint8_t> in;
  Index rows;
  Index cols;
  Grid<std::uint8_t> packed;
  __host__ __device__ void operator()(Index column, Index unit) const {
    Unit signed_bytes{};
    for (Index r = 0; r < kUnit; ++r) {
      const Index row = unit * kUnit + r;
      signed_bytes.bytes[r] = row < rows && column < cols ? in(row, column) ^ 0x80U : 0;
    }
    *reinterpret_cast<Unit*>(&packed(column, unit * kUnit)) = signed_bytes;
  }
};

class Packed {
 public:
  Packed(Pool& pool, cudaStream_t stream, MatrixView bytes)
      : memory_(pool, ElementType::uint8, round_up(bytes.cols, kUnit),
                round_up(bytes.rows, kUnit)) {
    const MutableView out = memory_.view();
    for_each_entry(
        stream, out.rows, out.cols / kUnit, !lies_by_columns(bytes),
        Pack{grid<std::uint8_t>(bytes), bytes.rows, bytes.cols, grid<std::uint8_t>(out)});
  }

  /// One in each row, with padding after the last.
  [[nodiscard]] MatrixView columns(Index begin, Index end) const {
    return memory_.view().row_range(begin, round_up(end - begin, kUnit));
  }

 private:
  Scratch memory_;
};

/// The rows to pack at a time.
Index packed_depth(const Pool& pool, Index cols) {
  const Index bytes = pool.budget(2 * kPackedBytes) / 2;
  return std::max(kUnit, bytes / round_up(cols, kUnit) / kUnit * kUnit);
}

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
  for_each_entry(stream, out.rows, out.cols, false,
                 AddIntegers<T>{grid<T>(in), grid<std::int32_t>(out)});
}

}  // namespace

void CudaBackend::add_byte_products(MatrixView rows, MatrixView cols, MutableView out) {
  if (use_int8_) {
    const std::int32_t one = 1;
    const cublasStatus_t status =
        cublasGemmEx(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(cols.rows), narrow(rows.rows),
                     narrow(rows.cols), &one, cols.data, CUDA_R_8I, narrow(cols.row_stride),
                     rows.data, CUDA_R_8I, narrow(rows.row_stride), &one, out.data, CUDA_R_32I,
                     narrow(out.row_stride), CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
    if (status == CUBLAS_STATUS_SUCCESS) return;
    if (is_testing_int8_) use_int8_ = false;
    if (use_int8_ && status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "int8 gemm");
  }
  const Scratch products(pool_, ElementType::float32, rows.rows, cols.rows);
  for (Index first = 0; first < rows.cols; first += kFloatDepth) {
    const Index depth = std::min(kFloatDepth, rows.cols - first);
    const Scratch left(pool_, ElementType::float32, rows.rows, depth);
    const Scratch right(pool_, ElementType::float32, cols.rows, depth);
    for (const auto& [from, to] : {std::pair(rows, left.view()), std::pair(cols, right.view())}) {
      for_each_entry(stream(), to.rows, depth, false,
                     Widen{grid<std::uint8_t>(from.col_range(first, depth)), grid<float>(to)});
    }
    gemm(1, left.view(), right.view().transposed(), products.view(), false);
    add_integers<float>(stream(), products.view(), out);
  }
}

void CudaBackend::add_padded_products(MatrixView rows, MatrixView cols, MutableView out) {
  if (out.rows == rows.rows && out.cols == cols.rows && out.row_stride % 4 == 0 &&
      reinterpret_cast<std::uintptr_t>(out.data) % 16 == 0) {
    return add_byte_products(rows, cols, out);
  }
  const Scratch whole(pool_, ElementType::int32, rows.rows, cols.rows);
  zero(whole.view());
  add_byte_products(rows, cols, whole.view());
  add_integers<std::int32_t>(stream(), whole.view(), out);
}

void CudaBackend::byte_syrk(MatrixView a, MutableView symmetric) {
  const Index even = a.cols / kUnit * kUnit;  // the rest is a band of its own, with padding
  const Index step = packed_depth(pool_, a.cols);
  for (Index first = 0; first < a.rows; first += step) {
    const Packed packed(pool_, stream(), a.row_range(first, std::min(step, a.rows - first)));
    for (Index row = 0; row < a.cols;) {
      const Index end = std::min(row + kBandRows, row < even ? even : a.cols);
      add_padded_products(packed.columns(row, end), packed.columns(0, end),
                          symmetric.row_range(row, end - row).col_range(0, end));
      row = end;
    }
  }
}

void CudaBackend::byte_gemm(MatrixView a, MatrixView b, MutableView out) {
  const Index step = packed_depth(pool_, a.cols + b.cols);
  for (Index first = 0; first < a.rows; first += step) {
    const Index depth = std::min(step, a.rows - first);
    const Packed left(pool_, stream(), a.row_range(first, depth));
    const Packed right(pool_, stream(), b.row_range(first, depth));
    add_padded_products(left.columns(0, a.cols), right.columns(0, b.cols), out);
  }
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
  const Scratch memory(pool_, ElementType::int32, kOrder, round_up(kOrder, kUnit));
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
