// Products that convert and center the data while they pack it. BLAS has none for bytes, and its
// syrk reaches half the speed of its gemm at the orders that matter here.

#include <algorithm>
#include <atomic>

#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr Index kBlockBytes = 384 << 10;  // of strips, which stay in the second-level cache
constexpr Index kBlockRows = 32;
constexpr Index kSmallOrder = 1024;

/// One slab of the data's rows, packed for the kernel.
template <class Word>
class Slab {
 public:
  Slab(const PackedKernels<Word>& kernels, Index depth, Index order)
      : kernels_(kernels),
        strips_(1, round_up(order, kernels.width) * (std::min(depth, kPackedGroups) + 1)) {}

  /// Packs one part's share of the columns.
  void pack(const Centered& rows, int part, int parts) const {
    const auto [first, count] = part_of(rows.cols(), part, parts, kernels_.width);
    if (count == 0) return;
    const Index groups = divide_up(rows.rows(), kernels_.group);
    kernels_.pack(rows.col_range(first, count), groups, strips_[0] + first * (groups + 1));
  }

  [[nodiscard]] const Word* strips() const { return strips_[0]; }

 private:
  const PackedKernels<Word>& kernels_;
  Scratch<Word> strips_;
};

/// out += a' b, or the lower triangle of a' a if `b` is empty. The threads pack each slab together,
/// then take blocks as they come, which changes no sum.
template <class Word>
void add_product(const PackedKernels<Word>& kernels, int parts, const Centered& a,
                 const Centered& b, MutableView out) {
  constexpr Index kBlockCols = kBlockBytes / kPackedGroups / sizeof(Word);
  const bool is_symmetric = b.raw.empty();
  const Slab left(kernels, a.rows(), a.cols());
  const Slab right(kernels, a.rows(), b.cols());
  const Index row_blocks = divide_up(out.rows, kBlockRows);
  const Index blocks = row_blocks * divide_up(out.cols, kBlockCols);
  const Index slabs = divide_up(a.rows(), kPackedGroups * kernels.group);
  const Index step = round_up(divide_up(a.rows(), std::max<Index>(slabs, 1)), 16);
  for (Index first = 0; first < a.rows(); first += step) {
    const Index depth = std::min(step, a.rows() - first);
    run_parts(parts, [&](int part) {
      left.pack(a.row_range(first, depth), part, parts);
      if (!is_symmetric) right.pack(b.row_range(first, depth), part, parts);
    });
    std::atomic<Index> next = 0;
    run_parts(parts, [&](int /*part*/) {
      for (Index block = next++; block < blocks; block = next++) {  // down each band of columns
        const Index row = block % row_blocks * kBlockRows;
        const Index col = block / row_blocks * kBlockCols;
        kernels.multiply(left.strips(), (is_symmetric ? left : right).strips(),
                         divide_up(depth, kernels.group), row, std::min(out.rows, row + kBlockRows),
                         col, std::min(out.cols, col + kBlockCols), rows_of<Word>(out));
      }
    });
  }
}

template <class Word>
void add_cross_product(const Kernels& all, int parts, const Centered& a, MutableView symmetric) {
  const auto& kernels = std::get<PackedKernels<Word>>(all.packed);
  const Index slab_bytes = (a.cols() + kernels.width) * kPackedGroups * Index{sizeof(Word)};
  if (a.cols() * Index{sizeof(Word)} > 4 * kSmallOrder || a.rows() < 2 * a.cols() * parts ||
      parts_that_fit(parts, bytes_per_sum(symmetric) + slab_bytes) < parts)
    return add_product(kernels, parts, a, {}, symmetric);
  // A small square has too few blocks to share, so each thread sums its own rows.
  add_parts<Word>(parts, symmetric, [&](int part, MutableView sum) {
    const auto [first, count] = part_of(a.rows(), part, parts, kernels.group);
    add_product(kernels, 1, a.row_range(first, count), {}, sum);
  });
}

/// Each thread packs and uses its own bands of `b`, which then never leave its cache.
template <class Word>
void add_wide_product(const Kernels& all, int parts, const Centered& a, const Centered& b,
                      MutableView out) {
  const auto& kernels = std::get<PackedKernels<Word>>(all.packed);
  constexpr Index kBand = kBlockBytes / kPackedGroups / sizeof(Word);
  if (b.cols() < 2 * kBand * parts) return add_product(kernels, parts, a, b, out);
  const Index step = kPackedGroups * kernels.group;
  const Slab left(kernels, a.rows(), a.cols());
  parts = parts_that_fit(parts, kBlockBytes);
  for (Index first = 0; first < a.rows(); first += step) {
    const Index depth = std::min(step, a.rows() - first);
    run_parts(parts, [&](int part) { left.pack(a.row_range(first, depth), part, parts); });
    run_parts(parts, [&](int part) {
      const Slab right(kernels, depth, kBand);
      const auto [start, count] = part_of(b.cols(), part, parts, kernels.width);
      for (Index col = start; col < start + count; col += kBand) {
        const Index width = std::min(kBand, start + count - col);
        right.pack(b.row_range(first, depth).col_range(col, width), 0, 1);
        kernels.multiply(left.strips(), right.strips(), divide_up(depth, kernels.group), 0,
                         out.rows, 0, width, rows_of<Word>(out.col_range(col, width)));
      }
    });
  }
}

}  // namespace

void CpuBackend::syrk(const Centered& a, MutableView symmetric) {
  const ScratchScope scope(meter_);
  const int parts =
      threads_for_flops(to_double(a.rows()) * to_double(a.cols()) * to_double(a.cols() + 32));
  with_real_type(symmetric.type,
                 [&]<class T>(T) { add_cross_product<T>(kernels_, parts, a, symmetric); });
}

void CpuBackend::byte_syrk(MatrixView a, MutableView symmetric) {
  const ScratchScope scope(meter_);
  const int parts = threads_for_flops(to_double(a.rows) * squared(to_double(a.cols)) / 4);
  add_cross_product<std::int32_t>(kernels_, parts, {a}, symmetric);
}

void CpuBackend::centered_gemm(const Centered& a, const Centered& b, MutableView out) {
  const ScratchScope scope(meter_);
  const int parts =
      threads_for_flops(2 * to_double(out.rows) * to_double(out.cols) * to_double(b.rows()));
  with_real_type(out.type,
                 [&]<class T>(T) { add_wide_product<T>(kernels_, parts, a.transposed(), b, out); });
}

void CpuBackend::byte_gemm(MatrixView a, MatrixView b, MutableView out) {
  const ScratchScope scope(meter_);
  const int parts =
      threads_for_flops(to_double(a.rows) * to_double(a.cols) * to_double(b.cols) / 2);
  add_wide_product<std::int32_t>(kernels_, parts, {a}, {b}, out);
}

}  // namespace gpupca::detail::cpu
