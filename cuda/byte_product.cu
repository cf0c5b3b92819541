// The exact product of bytes on int8 tensor cores. They take signed bytes, with the summed index
// contiguous in both operands and every size a multiple of 16, so the data is packed first.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/narrow.hpp"
#include "core/random.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/for_each.hpp"

namespace gpupca::cuda {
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

struct Widen {
  Grid<const std::uint8_t> packed;
  Grid<float> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    out(i, j) = static_cast<std::int8_t>(packed(i, j));
  }
};

template <class T>
struct AddWhole {
  Grid<T> in;
  Grid<std::int32_t> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    out(i, j) += static_cast<std::int32_t>(in(i, j));
  }
};

template <class T>
void add_whole(cudaStream_t stream, MutableView in, MutableView out) {
  for_each_entry(stream, out.rows, out.cols, false,
                 AddWhole<T>{grid<T>(in), grid<std::int32_t>(out)});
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
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) return check(status, "int8 gemm");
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
    add_whole<float>(stream(), products.view(), out);
  }
}

void CudaBackend::byte_syrk(MatrixView a, MutableView square) {
  const Index padded = round_up(a.cols, kUnit);
  const bool aligned =
      square.row_stride % 4 == 0 && reinterpret_cast<std::uintptr_t>(square.data) % 16 == 0;
  const Index direct = aligned ? a.cols / kUnit * kUnit : 0;  // the rest goes through a padded copy
  const Index step =
      std::max(kUnit, std::min(kPackedBytes, pool_.free_bytes() / 4) / padded / kUnit * kUnit);
  for (Index first = 0; first < a.rows; first += step) {
    const MatrixView part = a.row_range(first, std::min(step, a.rows - first));
    const Scratch scratch(pool_, ElementType::uint8, padded, round_up(part.rows, kUnit));
    const MutableView packed = scratch.view();
    for_each_entry(
        stream(), padded, packed.cols / kUnit, !lies_by_columns(part),
        Pack{grid<std::uint8_t>(part), part.rows, part.cols, grid<std::uint8_t>(packed)});
    for (Index row = 0; row < padded;) {
      const Index end = std::min(row + kBandRows, row < direct ? direct : padded);
      const MatrixView band = packed.row_range(row, end - row);
      const MutableView out =
          square.row_range(row, std::min(end, a.cols) - row).col_range(0, std::min(end, a.cols));
      if (row < direct) {
        add_byte_products(band, packed.row_range(0, end), out);
      } else {
        const Scratch whole(pool_, ElementType::int32, end - row, end);
        zero(whole.view());
        add_byte_products(band, packed.row_range(0, end), whole.view());
        add_whole<std::int32_t>(stream(), whole.view(), out);
      }
      row = end;
    }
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
  const MutableView square = memory.view().col_range(0, kOrder);
  upload(row_major(bytes.data(), kDepth, kOrder), data.view());
  zero(square);
  byte_syrk(data.view(), square);
  std::vector<std::int32_t> found(kOrder * kOrder);
  download(square, row_major(found.data(), kOrder, kOrder));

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
  return difference == 0;
}

}  // namespace gpupca::cuda
