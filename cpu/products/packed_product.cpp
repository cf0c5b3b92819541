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

/// Packs floats as rounded integers, and notes the largest step.
struct Rounder {
  static constexpr Index kBatch = 128;  // columns whose floats stay in the second-level cache
  static constexpr Index kScratchBytes = 2 * kBatch * (kPackedGroups + 1) * sizeof(float);

  /// `row` and `col` are the place of `a` in the call's matrix; they seed the random numbers.
  void pack(const Centered& a, Index row, Index col, float* strips) {
    const auto& floats = std::get<PackedKernels<float>>(kernels.packed);
    const Index width = floats.width;
    const Index groups = divide_up(a.rows(), 2);
    const std::array halves = {a.row_range(0, groups), a.row_range(groups, a.rows() - groups)};
    const Scratch<float> lines(2, kBatch * (groups + 1));
    const auto strip_of = [&](int half, Index j) {
      return Rows<const float>{lines[half] + j * (halves[half].rows() + 1) + width,
                               halves[half].rows(), width};
    };
    float largest = 0;
    for (Index first = 0; first < a.cols(); first += kBatch) {
      const Index count = std::min(kBatch, a.cols() - first);
      for (const int half : {0, 1})
        floats.pack(halves[half].col_range(first, count), halves[half].rows(), lines[half]);
      for (Index j = 0; j < count; j += width) {
        const Random random((seed + row) * 0x1000003 + col + first + j);
        largest = std::max(largest, kernels.rounded.round({strip_of(0, j), strip_of(1, j)}, random,
                                                          strips + (first + j) * (groups + 1)));
      }
    }
#pragma omp critical(gpupca_largest_step)
    largest_step = std::max(largest_step, largest);
  }

  const Kernels& kernels;
  std::uint64_t seed;
  float largest_step = 0;
};

/// One slab of the data's rows, packed for the kernel.
template <class Word>
class Slab {
 public:
  Slab(const PackedKernels<Word>& kernels, Index depth, Index order)
      : kernels_(kernels),
        strips_(1, round_up(order, kernels.width) * (std::min(depth, kPackedGroups) + 1)) {}

  /// Packs one part's columns: through `rounder` if there is one, for which these are rows from
  /// `row` on.
  void pack(const Centered& rows, int part, int parts, Rounder* rounder = nullptr,
            Index row = 0) const {
    const auto [first, count] = part_of(rows.cols(), part, parts, kernels_.width);
    if (count == 0) return;
    const Index groups = divide_up(rows.rows(), kernels_.group);
    Word* const strips = strips_[0] + first * (groups + 1);
    if constexpr (std::is_same_v<Word, float>) {
      if (rounder != nullptr)
        return rounder->pack(rows.col_range(first, count), row, first, strips);
    }
    kernels_.pack(rows.col_range(first, count), groups, strips);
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
                 const Centered& b, MutableView out, Rounder* rounder = nullptr,
                 Index first_row = 0) {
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
      left.pack(a.row_range(first, depth), part, parts, rounder, first_row + first);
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
void add_cross_product(const PackedKernels<Word>& kernels, int parts, const Centered& a,
                       MutableView symmetric, Rounder* rounder = nullptr) {
  const Index slab_bytes = (a.cols() + kernels.width) * kPackedGroups * Index{sizeof(Word)};
  if (a.cols() * Index{sizeof(Word)} > 4 * kSmallOrder || a.rows() < 2 * a.cols() * parts ||
      parts_that_fit(parts, bytes_per_sum(symmetric) + slab_bytes) < parts)
    return add_product(kernels, parts, a, {}, symmetric, rounder);
  // A small result has too few blocks to share, so each thread sums its own rows.
  add_parts<Word>(parts, symmetric, [&](int part, MutableView sum) {
    const auto [first, count] = part_of(a.rows(), part, parts, kernels.group);
    add_product(kernels, 1, a.row_range(first, count), {}, sum, rounder, first);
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
  with_real_type(symmetric.type, [&]<class T>(T) {
    add_cross_product(std::get<PackedKernels<T>>(kernels_.packed), parts, a, symmetric);
  });
}

double CpuBackend::rounded_syrk(const Centered& a, Index first_row, MutableView symmetric) {
  const ScratchScope scope(meter_);
  const int parts = threads_for_flops(to_double(a.rows()) * squared(to_double(a.cols())) / 2);
  Rounder rounder{kernels_, static_cast<std::uint64_t>(first_row)};
  add_cross_product(kernels_.rounded.packed, parts_that_fit(parts, Rounder::kScratchBytes), a,
                    symmetric, &rounder);
  return rounder.largest_step;
}

void CpuBackend::byte_syrk(MatrixView a, MutableView symmetric) {
  const ScratchScope scope(meter_);
  const int parts = threads_for_flops(to_double(a.rows) * squared(to_double(a.cols)) / 4);
  add_cross_product(std::get<PackedKernels<std::int32_t>>(kernels_.packed), parts, {a}, symmetric);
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
