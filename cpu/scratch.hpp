#pragma once

#include <unistd.h>

#include <cstring>

#include "core/base/arithmetic.hpp"
#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"
#include "gpupca/matrix.hpp"

namespace gpupca::detail::cpu {

inline void zero_rows(MutableView out) {
  const Index together = out.row_stride == out.cols ? out.rows : 1;
  for (Index i = 0; i < out.rows; i += together)
    std::memset(out.row_range(i, 1).data, 0, together * out.cols * size_of(out.type));
}

/// ThinKernels::combine's `next`, if the next rows lie this far on. In a second-level cache of less
/// than 1 MiB they would push out the rows that are in use.
inline Index fetch_distance(Index entries) {
  static const bool has_room = sysconf(_SC_LEVEL2_CACHE_SIZE) >= 1 << 20;
  return has_room ? entries : 0;
}

/// A temporary matrix with aligned rows, not initialized.
template <class T>
class Scratch {
 public:
  Scratch(Index rows, Index cols)
      : memory_(element_type_of<T>, rows,
                padded_stride(element_type_of<T>, round_up(cols, 64 / sizeof(T)))),
        view_(memory_.mutable_view().col_range(0, cols)) {
    count(1);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { count(-1); }

  [[nodiscard]] MutableView view() const { return view_; }
  [[nodiscard]] Rows<T> rows() const { return rows_of<T>(view_); }
  [[nodiscard]] Rows<const T> const_rows() const { return rows_of<T>(MatrixView(view_)); }
  T* operator[](Index row) const { return view_.at<T>(row); }

 private:
  void count(Index sign) const {
    if (meter_ != nullptr) meter_->add(sign * memory_.rows() * memory_.cols() * Index{sizeof(T)});
  }

  Matrix memory_;
  MutableView view_;
  MemoryMeter* meter_ = ScratchScope::current;
};

/// As many of `parts` as the memory limit leaves room for, if each needs `bytes` of scratch; at
/// least one. Half of the room is left for padding and for what the parts share.
inline int parts_that_fit(int parts, Index bytes) {
  const MemoryMeter* meter = ScratchScope::current;
  if (meter == nullptr || parts == 1) return parts;
  return static_cast<int>(std::clamp<Index>(meter->available() / 2 / bytes, 1, parts));
}

/// The scratch that add_parts takes for each part.
inline Index bytes_per_sum(MatrixView out) {
  return out.rows * (out.cols + 32) * size_of(out.type);
}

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
  const int adders = to_double(out.rows * out.cols * (parts - 1)) >= kEntryGrain ? parts : 1;
  run_parts(adders, [&](int adder) {
    // The adders share the longer side.
    const bool by_rows = out.rows > out.cols;
    const Range rows = by_rows ? part_of(out.rows, adder, adders) : Range{0, out.rows};
    const Range columns = by_rows ? Range{0, out.cols} : part_of(out.cols, adder, adders, 16);
    for (Index part = 0; part < parts - 1; ++part) {
      for (Index row = rows.first; row < rows.first + rows.count; ++row) {
        T* total = out.at<T>(row, columns.first);
        const T* sum = sums[part * out.rows + row] + columns.first;
#pragma omp simd
        for (Index j = 0; j < columns.count; ++j) total[j] += sum[j];
      }
    }
  });
}

}  // namespace gpupca::detail::cpu
