#include <atomic>

#include "core/base/sorted_list.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {
namespace {

/// Calls body(first, count) on a share of [0, total) in each thread.
template <class Body>
void split(int parts, Index total, const Body& body) {
  run_parts(parts, [&](int part) {
    const auto [first, count] = part_of(total, part, parts);
    if (count > 0) body(first, count);
  });
}

}  // namespace

void CpuBackend::zero(MutableView out) {
  split(threads_for_entries(out), out.rows,
        [&](Index first, Index count) { zero_rows(out.row_range(first, count)); });
}

void CpuBackend::convert(const Centered& in, MutableView out) {
  const bool transposes = lies_by_columns(out) || (out.col_stride != 1 && out.row_stride == 1);
  const Centered from = transposes ? in.transposed() : in;
  const MutableView to = transposes ? out.transposed() : out;
  split(threads_for_entries(to), to.rows, [&](Index first, Index count) {
    kernels_.convert(from.row_range(first, count), to.row_range(first, count));
  });
}

void CpuBackend::accumulate(MatrixView in, MutableView total) {
  with_element_type(in.type, [&]<class T>(T) {
    split(threads_for_entries(in), in.rows, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const T* from = in.at<T>(i);
        auto* to = total.at<double>(i);
        for (Index j = 0; j < in.cols; ++j) to[j] += from[j];
      }
    });
  });
}

template <class Add>
void CpuBackend::sum_columns(MatrixView in, MatrixView shift, MutableView sums, const Add& add) {
  zero_rows(sums);
  int parts = threads_for_entries(in);
  if (in.cols > 8 * in.rows || (in.row_stride == 1 && in.cols >= 4 * Index{parts})) {
    return split(parts, in.cols, [&](Index first, Index count) {
      add(in.col_range(first, count), 0, shift.at<double>(0, first), sums.at<double>(0, first),
          sums.at<double>(1, first));
    });
  }
  const ScratchScope scope(meter_);
  parts = parts_that_fit(parts, bytes_per_sum(sums));
  add_parts<double>(parts, sums, [&](int part, MutableView sum) {
    const auto [first, count] = part_of(in.rows, part, parts);
    add(in.row_range(first, count), first, shift.at<double>(), sum.at<double>(0),
        sum.at<double>(1));
  });
}

void CpuBackend::moments(MatrixView in, MatrixView shift, MutableView sums) {
  sum_columns(in, shift, sums.row_range(0, 2),
              [&](MatrixView piece, Index /*row*/, const double* origin, double* sum,
                  double* squares) { kernels_.add_moments(piece, origin, sum, squares); });
  if (sums.rows > 2)
    std::fill_n(sums.at<double>(2), sums.cols,
                in.type == ElementType::uint8 || holds_bytes(in) ? 0 : 1);
}

void CpuBackend::weighted_moments(MatrixView in, MatrixView shift, MatrixView roots,
                                  MutableView sums) {
  sum_columns(in, shift, sums,
              [&](MatrixView piece, Index row, const double* origin, double* sum, double* squares) {
                kernels_.add_weighted_moments(piece, origin, roots.at<double>(0, row), sum,
                                              squares);
              });
}

void CpuBackend::replace_gaps(MatrixView gaps, MutableView estimates, MutableView data) {
  split(threads_for_entries(data), data.rows, [&](Index first, Index count) {
    kernels_.replace_gaps(gaps.row_range(first, count), estimates.row_range(first, count),
                          data.row_range(first, count));
  });
}

void CpuBackend::fill_random(Random random, double size, MutableView out) {
  with_real_type(out.type, [&]<class T>(T) {
    for (Index i = 0; i < out.rows; ++i)
      std::generate_n(out.at<T>(i), out.cols, [&] { return static_cast<T>(size * random.next()); });
  });
}

void CpuBackend::rounding_errors(MatrixView in, MatrixView shift, double scale, MutableView sums) {
  sum_columns(
      in, shift, sums,
      [&](MatrixView piece, Index /*row*/, const double* origin, double* sum, double* squares) {
        kernels_.add_rounding_errors(piece, origin, scale, sum, squares);
      });
}

bool CpuBackend::holds_bytes(MatrixView in) const {
  const MatrixView rows = lies_by_columns(in) ? in.transposed() : in;
  std::atomic<bool> holds = kernels_.holds_bytes(rows.row_range(0, 1));
  if (!holds) return false;
  split(threads_for_entries(rows), rows.rows, [&](Index first, Index count) {
    if (!kernels_.holds_bytes(rows.row_range(first, count))) holds = false;
  });
  return holds;
}

void CpuBackend::keep_smallest(MatrixView products, MatrixView offsets, Index first,
                               MutableView keys, MutableView indices) {
  const Index band = products.col_stride == 1 ? 1 : 16;  // rows that share a cache line
  const Index width = products.col_stride == 1 ? products.cols : 128;
  const Index length = keys.cols;
  const double* offset = offsets.at<double>();
  const auto run = [&]<class T>(T) {
    const auto merge = [&](Index i, Index begin, Index end) {
      const T* row = products.at<T>(i);
      double* own = keys.at<double>(i);
      double worst = own[length - 1];
      for (Index j = begin; j < end; ++j) {
        const double key = offset[j] - 2.0 * row[j * products.col_stride];
        if (key > worst) [[likely]]
          continue;
        insert_sorted(own, indices.at<std::int32_t>(i), length, key,
                      static_cast<std::int32_t>(first + j));
        worst = own[length - 1];
      }
    };
    split(threads_for_entries(products), products.rows, [&](Index start, Index count) {
      for (Index row = start; row < start + count; row += band) {
        for (Index col = 0; col < products.cols; col += width) {
          for (Index i = row; i < std::min(row + band, start + count); ++i)
            merge(i, col, std::min(col + width, products.cols));
        }
      }
    });
  };
  if (products.type == ElementType::int32) return run(std::int32_t{});
  with_real_type(products.type, run);
}

void CpuBackend::center_cross_product(MatrixView in, MatrixView terms, MutableView out) {
  constexpr Index kBand = 16;  // bands are dealt in turn, because lower rows are longer
  const int parts = threads_for_entries(in);
  run_parts(parts, [&](int part) {
    for (Index row = part * kBand; row < in.rows; row += parts * kBand) {
      kernels_.center_cross_product(in, terms, out, row, std::min(in.rows, row + kBand));
    }
  });
}

}  // namespace gpupca::detail::cpu
