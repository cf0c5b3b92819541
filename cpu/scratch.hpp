#pragma once

#include <cstring>

#include "core/arithmetic.hpp"
#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"
#include "gpupca/matrix.hpp"

namespace gpupca::cpu {

inline void zero_rows(MutableView out) {
  for (Index i = 0; i < out.rows; ++i) {
    std::memset(out.row_range(i, 1).data, 0, out.cols * size_of(out.type));
  }
}

/// A temporary matrix with aligned rows, not initialised.
template <class T>
class Scratch {
 public:
  Scratch(Index rows, Index cols)
      : memory_(element_type_of<T>, rows,
                padded_stride(element_type_of<T>, round_up(cols, 64 / sizeof(T)))),
        view_(memory_.mutable_view().col_range(0, cols)) {}

  [[nodiscard]] MutableView view() const { return view_; }
  [[nodiscard]] Rows<T> rows() const { return rows_of<T>(view_); }
  [[nodiscard]] Rows<const T> const_rows() const { return rows_of<T>(MatrixView(view_)); }
  T* operator[](Index row) const { return view_.at<T>(row); }

 private:
  Matrix memory_;
  MutableView view_;
};

/// out += the sum of what body(part, sum) adds to `sum`, run in parallel and added in a fixed
/// order.
template <class T, class Body>
void add_parts(int parts, MutableView out, const Body& body) {
  if (parts == 1) return body(0, out);
  const Scratch<T> sums((parts - 1) * out.rows, out.cols);
  run_parts(parts, [&](int part) {
    const MutableView sum =
        part == 0 ? out : sums.view().row_range((part - 1) * out.rows, out.rows);
    if (part > 0) zero_rows(sum);
    body(part, sum);
  });
  const int adders = real(out.rows * out.cols * (parts - 1)) >= kEntryGrain ? parts : 1;
  run_parts(adders, [&](int adder) {
    const Range columns = share_of(out.cols, adder, adders, 16);
    for (Index row = 0; row < (parts - 1) * out.rows; ++row) {
      T* total = out.at<T>(row % out.rows, columns.first);
      const T* sum = sums[row] + columns.first;
#pragma omp simd
      for (Index j = 0; j < columns.count; ++j) total[j] += sum[j];
    }
  });
}

}  // namespace gpupca::cpu
