#pragma once

#include <memory>
#include <vector>

#include "gpupca/view.hpp"

namespace gpupca::detail {

/// A square matrix with `width` entries in each row, row after row.
struct SparseRows {
  Index width;
  std::vector<Index> columns;
  std::vector<double> entries;

  [[nodiscard]] Index order() const { return std::ssize(columns) / width; }
};

/// The LU factors of I - W + e e', where e is 1 in the row `anchor` and else 0. The rows of
/// `group` have no entry in other columns. Defined in cpu/.
class SparseFactors {
 public:
  /// Throws InputError if the matrix is singular.
  SparseFactors(const SparseRows& w, const std::vector<Index>& group, Index anchor);
  ~SparseFactors();

  /// Replaces each row of float64 by the solution for it, with the matrix or its transpose.
  void solve(MutableView vectors, bool transposed) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace gpupca::detail
