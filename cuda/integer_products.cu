// Exact products of integers, from the int8 products of their slices (slices.hpp).

#include <cstdint>

#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

namespace gpupca::detail::cuda {
namespace {

/// cuBLAS has no int8 syrk, so a triangle is covered by bands of this many slices, each one gemm.
constexpr Index kBandSlices = 2048;

/// out_ij += the sum of 256^(s + t) products(S i + s, T j + t).
template <int S, int T>
struct CombineSlices {
  Grid<std::int32_t> products;
  Grid<double> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    double sum = 0;
    GPUPCA_UNROLL
    for (int s = S - 1; s >= 0; --s) {
      const Run<std::int32_t, T> run = products.load<T>(S * i + s, T * j);
      double row = 0;
      GPUPCA_UNROLL
      for (int t = T - 1; t >= 0; --t) row = 256 * row + run.at[t];
      sum = 256 * sum + row;
    }
    out(i, j) += sum;
  }
};

/// Calls visit(first, count) for runs of at most `step`.
template <class Visit>
void in_steps(Index total, Index step, const Visit& visit) {
  for (Index first = 0; first < total; first += step) visit(first, std::min(step, total - first));
}

}  // namespace

void CudaBackend::byte_syrk(MatrixView a, MutableView symmetric) {
  const Index even = a.cols / Slices::kUnit * Slices::kUnit;
  in_steps(a.rows, Slices::panel_depth(pool_, a.cols), [&](Index first, Index depth) {
    const Slices slices(pool_, stream(), a.row_range(first, depth));
    const auto add_band = [&](Index row, Index rows) {
      add_int8_products(slices.columns(row, rows), slices.columns(0, row + rows),
                        symmetric.row_range(row, rows).col_range(0, row + rows));
    };
    in_steps(even, kBandSlices, add_band);
    if (even < a.cols) add_band(even, a.cols - even);  // only this one needs padding
  });
}

void CudaBackend::byte_gemm(MatrixView a, MatrixView b, MutableView out) {
  in_steps(a.rows, Slices::panel_depth(pool_, a.cols + b.cols), [&](Index first, Index depth) {
    const Slices left(pool_, stream(), a.row_range(first, depth));
    const Slices right(pool_, stream(), b.row_range(first, depth));
    add_int8_products(left.columns(0, a.cols), right.columns(0, b.cols), out);
  });
}

void CudaBackend::add_sliced_products(const Slices& left, Index first, const Slices& right,
                                      MutableView out) {
  const MatrixView rows = left.columns(first, out.rows);
  const MatrixView cols = right.columns(0, out.cols);
  const Scratch products(pool_, ElementType::int32, rows.rows, cols.rows);
  int8_gemm(rows, cols, products.view(), false);
  const auto combine = [&](auto body) {
    for_each_item(stream(), out.rows, out.cols,
                  decltype(body){grid<std::int32_t>(products.view()), grid<double>(out)});
  };
  if (left.count() == 2) return combine(CombineSlices<2, 2>{});
  right.count() == 4 ? combine(CombineSlices<4, 4>{}) : combine(CombineSlices<4, 1>{});
}

bool CudaBackend::add_rounded_panel(const Centered& a, std::optional<std::uint64_t> seed,
                                    MutableView symmetric) {
  const Scratch flag(pool_, ElementType::int32, 1, 1);
  zero(flag.view());
  const Slices slices(pool_, stream(), a, seed, flag.view());
  std::int32_t overflows = 0;
  download(flag.view(), row_major(&overflows, 1, 1));
  if (overflows != 0) return false;
  const Index row_bytes = 4 * slices.count() * slices.count() * a.cols();
  const Index band = std::min(kBandSlices / slices.count(), pool_.budget(INT64_MAX) / row_bytes);
  in_steps(a.cols(), std::max(Slices::kUnit, band / Slices::kUnit * Slices::kUnit),
           [&](Index row, Index rows) {
             add_sliced_products(slices, row, slices,
                                 symmetric.row_range(row, rows).col_range(0, row + rows));
           });
  return true;
}

// A panel with an entry that two slices do not hold is done again with four, from float64.
void CudaBackend::rounded_syrk(const Centered& a, std::optional<std::uint64_t> seed,
                               MutableView symmetric) {
  const Scratch terms(pool_, ElementType::float32, a.terms.rows, round_up(a.terms.cols, 4));
  const MutableView float_terms = terms.view().col_range(0, a.terms.cols);
  if (!a.terms.empty()) convert({a.terms}, float_terms);
  const Centered single = a.with_terms(float_terms);
  const auto add = [&](const Centered& all, Index first, Index depth, ElementType type) {
    const Centered panel = all.row_range(first, depth);
    const auto panel_seed = seed ? std::optional(*seed + first) : std::nullopt;
    if (panel.raw.type == type) return add_rounded_panel(panel, panel_seed, symmetric);
    const Scratch converted(pool_, type, depth, round_up(a.cols(), 4));
    convert(panel, converted.view().col_range(0, a.cols()));
    return add_rounded_panel({converted.view().col_range(0, a.cols())}, panel_seed, symmetric);
  };
  const ElementType type = a.raw.type == ElementType::uint16 ? a.raw.type : ElementType::float32;
  const Index row_bytes = a.cols() * (type == a.raw.type ? 2 : 6);
  in_steps(a.rows(), Slices::panel_depth(pool_, row_bytes), [&](Index first, Index depth) {
    if (add(single, first, depth, type)) return;
    in_steps(depth, Slices::panel_depth(pool_, 12 * a.cols()), [&](Index row, Index rows) {
      if (!add(a, first + row, rows, ElementType::float64))
        throw BackendError("a rounded entry is beyond 32 bits");
    });
  });
}

void CudaBackend::add_products_with_bytes(MatrixView integers, MatrixView bytes, MutableView out) {
  const Scratch never_set(pool_, ElementType::int32, 1, 1);
  const Index width = std::min(Index{32768}, Slices::panel_depth(pool_, 32 * integers.rows));
  in_steps(bytes.cols, width, [&](Index col, Index cols) {
    const Index step = Slices::panel_depth(pool_, 2 * cols + 8 * integers.rows);
    in_steps(bytes.rows, step, [&](Index first, Index depth) {
      const Slices left(pool_, stream(), {integers.col_range(first, depth).transposed()}, {},
                        never_set.view());
      const Slices right(pool_, stream(), bytes.row_range(first, depth).col_range(col, cols));
      add_sliced_products(left, 0, right, out.col_range(col, cols));
    });
  });
}

}  // namespace gpupca::detail::cuda
