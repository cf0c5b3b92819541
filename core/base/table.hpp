#pragma once

#include <vector>

#include "core/base/detail.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail {

/// A small float64 matrix on the host, initially zero.
class Table {
 public:
  Table() = default;
  Table(Index rows, Index cols) : rows_(rows), cols_(cols), entries_(rows * cols) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  double& operator()(Index i, Index j) { return entries_[i * cols_ + j]; }
  double operator()(Index i, Index j) const { return entries_[i * cols_ + j]; }
  [[nodiscard]] std::vector<double> row(Index i) const {
    return {entries_.begin() + i * cols_, entries_.begin() + (i + 1) * cols_};
  }
  [[nodiscard]] MatrixView view() const { return row_major(entries_.data(), rows_, cols_); }
  [[nodiscard]] MutableView mutable_view() { return row_major(entries_.data(), rows_, cols_); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<double> entries_;
};

}  // namespace gpupca::detail
