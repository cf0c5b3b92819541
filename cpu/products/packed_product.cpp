// Products that convert and center the data while they pack it. BLAS has none for bytes, its syrk
// reaches half the speed of its gemm at the orders that matter here, and a distribution's OpenBLAS
// may not know a newer processor.

#include "cpu/cpu_backend.hpp"
#include "cpu/products/packed_panel.hpp"

namespace gpupca::detail::cpu {
namespace {

/// out += a' b, or a' a if `b` is empty.
template <class Word>
void add_product(const PackedKernels<Word>& kernels, int parts, const Centered& a,
                 const Centered& b, bool is_lower, MutableView out) {
  const Index slabs = divide_up(a.rows(), kPackedGroups * kernels.group);
  if (slabs == 0) return;
  const Index depth = round_up(divide_up(a.rows(), slabs), 16);
  const Index at_once =
      std::min(slabs, slabs_per_panel(parts, slab_bytes<Word>(a.cols() + b.cols())));
  const Index lines = at_once * (depth / kernels.group + 1);
  const PackedPanel left(kernels, a.cols(), lines);
  const PackedPanel right(kernels, b.cols(), lines);
  for (Index first = 0; first < a.rows(); first += at_once * depth) {
    const Index rows = std::min(at_once * depth, a.rows() - first);
    run_parts(parts, [&](int part) {
      left.pack(a.row_range(first, rows), depth, part, parts);
      if (!b.raw.empty()) right.pack(b.row_range(first, rows), depth, part, parts);
    });
    left.multiply(b.raw.empty() ? left : right, rows, depth, is_lower, parts, out);
  }
}

template <class Word>
void add_cross_product(const PackedKernels<Word>& kernels, int parts, const Centered& a,
                       MutableView symmetric) {
  share_cross_product<Word, Word>(
      parts, a.rows(), symmetric, [&](int own_parts, Index first, Index count, MutableView sum) {
        add_product(kernels, own_parts, a.row_range(first, count), {}, true, sum);
      });
}

/// out += a' b. Where one operand is wide, each thread packs and uses its own bands of it, which
/// then never leave its cache.
template <class Word>
void add_general_product(const Kernels& all, int parts, const Centered& a, const Centered& b,
                         MutableView out) {
  const auto& kernels = std::get<PackedKernels<Word>>(all.packed);
  constexpr Index kBand = kBlockBytes / kPackedGroups / sizeof(Word);
  const bool by_rows = a.cols() > b.cols();
  const Centered& wide = by_rows ? a : b;
  const Centered& narrow = by_rows ? b : a;
  if (wide.cols() < kBand * parts || narrow.cols() > 2 * kBand)
    return add_product(kernels, parts, a, b, false, out);
  const Index depth = std::min(a.rows(), kPackedGroups * kernels.group);
  const Index lines = divide_up(depth, kernels.group) + 1;
  const Index at_once =
      parts_that_fit(static_cast<int>(std::min<Index>(16, divide_up(a.rows(), depth))),
                     slab_bytes<Word>(narrow.cols()));
  const PackedPanel shared(kernels, narrow.cols(), at_once * lines);
  parts = parts_that_fit(parts, kBlockBytes);
  const Index bands = round_up(divide_up(wide.cols(), kBand / 2), parts);
  for (Index first = 0; first < a.rows(); first += at_once * depth) {
    const Index rows = std::min(at_once * depth, a.rows() - first);
    run_parts(parts,
              [&](int part) { shared.pack(narrow.row_range(first, rows), depth, part, parts); });
    std::atomic<int> next = 0;
    run_parts(parts, [&](int /*part*/) {
      const PackedPanel own(kernels, kBand, lines);
      for (int band = next++; band < bands; band = next++) {
        const auto [start, width] =
            part_of(wide.cols(), band, static_cast<int>(bands), 3 * kernels.width);
        const MutableView part =
            by_rows ? out.row_range(start, width) : out.col_range(start, width);
        for (Index i = 0; i * depth < rows && width > 0; ++i) {
          const Index count = std::min(depth, rows - i * depth);
          own.pack(wide.row_range(first + i * depth, count).col_range(start, width), depth, 0, 1);
          const Word* mine = own.slab(0, depth);
          const Word* theirs = shared.slab(i, depth);
          kernels.multiply(by_rows ? mine : theirs, by_rows ? theirs : mine,
                           divide_up(count, kernels.group), {0, part.rows, 0, part.cols, false},
                           rows_of<Word>(part));
        }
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

void CpuBackend::gemm_lower(MatrixView a, MatrixView b, MutableView symmetric) {
  const ScratchScope scope(meter_);
  const int parts = threads_for_flops(to_double(a.rows) * squared(to_double(a.cols)));
  with_real_type(symmetric.type, [&]<class T>(T) {
    add_product(std::get<PackedKernels<T>>(kernels_.packed), parts, {a}, {b}, true, symmetric);
  });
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
  with_real_type(out.type, [&]<class T>(T) {
    add_general_product<T>(kernels_, parts, a.transposed(), b, out);
  });
}

void CpuBackend::byte_gemm(MatrixView a, MatrixView b, MutableView out) {
  const ScratchScope scope(meter_);
  const int parts =
      threads_for_flops(to_double(a.rows) * to_double(a.cols) * to_double(b.cols) / 2);
  add_general_product<std::int32_t>(kernels_, parts, {a}, {b}, out);
}

}  // namespace gpupca::detail::cpu
