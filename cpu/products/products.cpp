// Real products with a few vectors. Those with more go to packed_product.cpp.

#include <algorithm>
#include <cmath>

#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr Index kMaxThinVectors = 32;
constexpr Index kBandRows = 48;  // rows that one call of `combine` walks side by side

/// out += alpha vectors data', where all but `out` have contiguous rows.
template <class T>
void add_dots(const Kernels& kernels, int parts, T alpha, MatrixView vectors, MatrixView data,
              MutableView out) {
  parts = parts_that_fit(parts, vectors.rows * kBandRows * size_of(out.type));
  run_parts(parts, [&](int part) {
    const auto [first, count] = part_of(data.rows, part, parts, 3);
    const Scratch<T> dots(vectors.rows, kBandRows);
    for (Index row = first; row < first + count; row += kBandRows) {
      const MatrixView band = data.row_range(row, std::min(kBandRows, first + count - row));
      kernels.thin<T>().dots(rows_of<T>(band), rows_of<T>(vectors), {}, data.cols, dots.rows());
      for (Index j = 0; j < vectors.rows; ++j) {
        for (Index i = 0; i < band.rows; ++i) *out.at<T>(j, row + i) += alpha * dots[j][i];
      }
    }
  });
}

/// out += alpha weights data, where all but `weights` have contiguous rows. Each thread takes the
/// rows that add_dots gives it, which are then in its cache.
template <class T>
void add_combinations(const Kernels& kernels, int parts, T alpha, MatrixView weights,
                      MatrixView data, MutableView out) {
  parts = parts_that_fit(parts, bytes_per_sum(out) + weights.rows * kBandRows * size_of(out.type));
  add_parts<T>(parts, out, [&](int part, MutableView sum) {
    const auto [first, count] = part_of(data.rows, part, parts, 3);
    const Scratch<T> scaled(weights.rows, kBandRows);
    for (Index row = first; row < first + count; row += kBandRows) {
      const MatrixView band = data.row_range(row, std::min(kBandRows, first + count - row));
      for (Index j = 0; j < weights.rows; ++j) {
        for (Index i = 0; i < band.rows; ++i) scaled[j][i] = alpha * *weights.at<T>(j, row + i);
      }
      kernels.thin<T>().combine(rows_of<T>(band), scaled.const_rows(), {}, data.cols,
                                rows_of<T>(sum), 0);
    }
  });
}

/// Adds the share of one band of rows to out = vectors square. The part left of the diagonal block
/// stands for its mirror image too, so it is read once and used twice.
template <class T>
void add_symmetric_band(const Kernels& kernels, MatrixView vectors, MatrixView symmetric, Index row,
                        Index next_row, const Scratch<T>& block, const Scratch<T>& dots,
                        MutableView out) {
  const auto& thin = kernels.thin<T>();
  const Index count = std::min(kBandRows, symmetric.rows - row);
  const MatrixView band = symmetric.row_range(row, count);
  const auto weights = rows_of<T>(vectors.col_range(row, count));
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) block[i][j] = block[j][i] = *band.at<T>(i, row + j);
  }
  thin.combine({block[0], count, block.rows().stride}, weights, {}, count,
               rows_of<T>(out.col_range(row, count)), 0);
  if (row == 0) return;
  thin.dots(rows_of<T>(band), rows_of<T>(vectors), {}, row, dots.rows());
  thin.combine(rows_of<T>(band), weights, {}, row, rows_of<T>(out),
               fetch_distance((next_row - row) * band.row_stride));
  for (Index j = 0; j < vectors.rows; ++j) {
    for (Index i = 0; i < count; ++i) *out.at<T>(j, row + i) += dots[j][i];
  }
}

}  // namespace

void CpuBackend::gemm(double alpha, MatrixView a, MatrixView b, MutableView c, bool add) {
  if (!has_contiguous_rows(c))
    return gemm(alpha, b.transposed(), a.transposed(), c.transposed(), add);
  const ScratchScope scope(meter_);
  if (!add) zero(c);
  const int parts =
      threads_for_flops(2 * to_double(c.rows) * to_double(c.cols) * to_double(a.cols));
  const bool can_dot = a.col_stride == 1 && b.row_stride == 1 && a.cols >= 64;
  with_real_type(c.type, [&]<class T>(T) {
    const auto factor = static_cast<T>(alpha);
    if (can_dot && c.rows <= std::min(c.cols, kMaxThinVectors)) {
      add_dots(kernels_, parts, factor, a, b.transposed(), c);
    } else if (can_dot && c.cols <= kMaxThinVectors) {
      add_dots(kernels_, parts, factor, b.transposed(), a, c.transposed());
    } else if (b.col_stride == 1 && c.rows <= kMaxThinVectors && c.cols >= 16) {
      add_combinations(kernels_, b.rows >= kBandRows ? parts : 1, factor, a, b, c);
    } else if (alpha == 1) {
      centered_gemm({a}, {b}, c);
    } else {
      const Scratch<T> terms(Centered::kTerms, a.cols);
      zero_rows(terms.view());
      std::fill_n(terms[Centered::kScale], a.cols, factor);
      centered_gemm({a, terms.view()}, {b}, c);
    }
  });
}

void CpuBackend::symm(MatrixView vectors, MatrixView symmetric, MutableView out) {
  if (vectors.rows > kMaxThinVectors) {
    for (Index first = 0; first < vectors.rows; first += kMaxThinVectors) {
      const Index count = std::min(kMaxThinVectors, vectors.rows - first);
      symm(vectors.row_range(first, count), symmetric, out.row_range(first, count));
    }
    return;
  }
  zero(out);
  int parts = threads_for_flops(2 * to_double(out.rows) * squared(to_double(symmetric.rows)));
  const ScratchScope scope(meter_);
  const Index band_bytes = (kBandRows + vectors.rows) * kBandRows * size_of(out.type);
  parts = parts_that_fit(parts, bytes_per_sum(out) + band_bytes);
  with_real_type(out.type, [&]<class T>(T) {
    add_parts<T>(parts, out, [&](int part, MutableView sum) {
      const Scratch<T> block(kBandRows, kBandRows);
      const Scratch<T> dots(vectors.rows, kBandRows);
      // Bands are dealt there and back, longest first, which evens out the threads' areas.
      const auto row_of = [&](Index turn) {
        const Index dealt = turn * parts + (turn % 2 == 0 ? part : parts - 1 - part);
        return (divide_up(symmetric.rows, kBandRows) - 1 - dealt) * kBandRows;
      };
      for (Index turn = 0; row_of(turn) >= 0; ++turn)
        add_symmetric_band(kernels_, vectors, symmetric, row_of(turn), row_of(turn + 1), block,
                           dots, sum);
    });
  });
}

}  // namespace gpupca::detail::cpu
