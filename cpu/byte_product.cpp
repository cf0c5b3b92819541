#include <algorithm>
#include <atomic>

#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::cpu {
namespace {

constexpr Index kGroups = 256;     // a strip of this depth stays in the first-level cache,
constexpr Index kBlockCols = 384;  // and this many columns in the second
constexpr Index kBlockRows = 32;
constexpr Index kSmallOrder = 1024;

/// One slab of the data's rows, packed for the kernel.
class Slab {
 public:
  Slab(const ByteSquareKernels& kernels, Index order)
      : kernels_(kernels),
        order_(order),
        strips_(1, round_up(order, kernels.width) * (kGroups + 1)) {}

  /// Packs one part's share of the columns of `rows`, which are at most depth().
  void pack(MatrixView rows, int part, int parts) const {
    const auto [first, count] = share_of(order_, part, parts, kernels_.width);
    if (count == 0) return;
    const Index groups = divide_up(rows.rows, kernels_.group);
    kernels_.pack(rows.col_range(first, count), groups, strips_[0] + first * (groups + 1));
  }

  [[nodiscard]] Index depth() const { return kGroups * kernels_.group; }
  [[nodiscard]] const std::int32_t* strips() const { return strips_[0]; }

 private:
  const ByteSquareKernels& kernels_;
  Index order_;
  Scratch<std::int32_t> strips_;
};

/// out += a' b, or the lower triangle of a' a if `b` is empty. The threads pack each slab together,
/// then take blocks as they come: integer sums have no order.
void add_product(const ByteSquareKernels& kernels, int parts, MatrixView a, MatrixView b,
                 MutableView out) {
  const Slab left(kernels, a.cols);
  const Slab right(kernels, b.cols);
  const Index row_blocks = divide_up(out.rows, kBlockRows);
  const Index blocks = row_blocks * divide_up(out.cols, kBlockCols);
  for (Index first = 0; first < a.rows; first += left.depth()) {
    const Index depth = std::min(left.depth(), a.rows - first);
    run_parts(parts, [&](int part) {
      left.pack(a.row_range(first, depth), part, parts);
      if (!b.empty()) right.pack(b.row_range(first, depth), part, parts);
    });
    std::atomic<Index> next = 0;
    run_parts(parts, [&](int /*part*/) {
      for (Index block = next++; block < blocks; block = next++) {  // down each band of columns
        const Index row = block % row_blocks * kBlockRows;
        const Index col = block / row_blocks * kBlockCols;
        kernels.multiply(left.strips(), (b.empty() ? left : right).strips(),
                         divide_up(depth, kernels.group), row, std::min(out.rows, row + kBlockRows),
                         col, std::min(out.cols, col + kBlockCols), rows_of<std::int32_t>(out));
      }
    });
  }
}

}  // namespace

void CpuBackend::byte_gemm(MatrixView a, MatrixView b, MutableView out) {
  const int parts = threads_for_flops(real(a.rows) * real(a.cols) * real(b.cols) / 2);
  add_product(kernels_.byte_square, parts, a, b, out);
}

void CpuBackend::byte_syrk(MatrixView a, MutableView square) {
  const ByteSquareKernels& kernels = kernels_.byte_square;
  const int parts = threads_for_flops(real(a.rows) * squared(real(a.cols)) / 4);
  if (a.cols > kSmallOrder || a.rows < 2 * a.cols * parts) {
    return add_product(kernels, parts, a, {}, square);
  }
  // A small square has too few blocks to share, so each thread sums its own rows.
  add_parts<std::int32_t>(parts, square, [&](int part, MutableView sum) {
    const auto [first, count] = share_of(a.rows, part, parts, kernels.group);
    add_product(kernels, 1, a.row_range(first, count), {}, sum);
  });
}

}  // namespace gpupca::cpu
