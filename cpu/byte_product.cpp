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
  [[nodiscard]] Index blocks() const { return row_blocks() * divide_up(order_, kBlockCols); }

  /// Blocks are numbered down each band of columns; those above the diagonal are empty.
  void multiply(Index block, Index depth, MutableView square) const {
    const Index row = block % row_blocks() * kBlockRows;
    const Index col = block / row_blocks() * kBlockCols;
    kernels_.multiply(strips_[0], divide_up(depth, kernels_.group), row,
                      std::min(order_, row + kBlockRows), col, std::min(order_, col + kBlockCols),
                      rows_of<std::int32_t>(square));
  }

 private:
  [[nodiscard]] Index row_blocks() const { return divide_up(order_, kBlockRows); }

  const ByteSquareKernels& kernels_;
  Index order_;
  Scratch<std::int32_t> strips_;
};

/// The threads pack each slab together, then take blocks as they come: integer sums have no order.
void add_square(const ByteSquareKernels& kernels, int parts, MatrixView a, MutableView square) {
  const Slab slab(kernels, a.cols);
  for (Index first = 0; first < a.rows; first += slab.depth()) {
    const MatrixView rows = a.row_range(first, std::min(slab.depth(), a.rows - first));
    run_parts(parts, [&](int part) { slab.pack(rows, part, parts); });
    std::atomic<Index> next = 0;
    run_parts(parts, [&](int /*part*/) {
      for (Index block = next++; block < slab.blocks(); block = next++) {
        slab.multiply(block, rows.rows, square);
      }
    });
  }
}

}  // namespace

void CpuBackend::byte_syrk(MatrixView a, MutableView square) {
  const ByteSquareKernels& kernels = kernels_.byte_square;
  const int parts = threads_for_flops(real(a.rows) * squared(real(a.cols)) / 4);
  if (a.cols > kSmallOrder || a.rows < 2 * a.cols * parts) {
    return add_square(kernels, parts, a, square);
  }
  // A small square has too few blocks to share, so each thread sums its own rows.
  add_parts<std::int32_t>(parts, square, [&](int part, MutableView sum) {
    const auto [first, count] = share_of(a.rows, part, parts, kernels.group);
    add_square(kernels, 1, a.row_range(first, count), sum);
  });
}

}  // namespace gpupca::cpu
