#pragma once

#include <vector>

#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// Samples whose distances are wanted: checked, and on the host.
struct Points {
  /// Throws InputError if there is no feature, or an entry is not finite.
  Points(const Context& context, MatrixView data);

  /// Keeps the first of each set of equal samples, in a copy. Returns the place of each old row.
  std::vector<Index> drop_duplicates();

  Matrix copy;      ///< empty if the caller's memory serves
  MatrixView view;  ///< has contiguous rows, and is of bytes if all entries are such
  std::vector<double> mean;
  double unit = 1;  ///< a power of two that keeps products of differences in range
};

/// One thread's buffer for the differences of a few samples from another, in float64.
class Differences {
 public:
  Differences(MatrixView samples, double unit, Index most);

  void set_origin(MatrixView row);
  /// (sample - origin) * unit for each index, one per row.
  MatrixView of(std::span<const Index> indices);
  [[nodiscard]] Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
  MatrixView samples_;
  Table terms_;
  Table rows_;
};

/// Calls task(first, count) over [0, total) on the context's threads, and reports the progress.
void for_row_ranges(const Context& context, std::string_view stage, Index total, double row_flops,
                    const std::function<void(Index, Index)>& task);

}  // namespace gpupca::detail
