#pragma once

#include <array>

#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// A caller's sparse matrix S in the forms that its uses need. The host reads it in place if it is
/// real and its indices ascend; every other form is a copy, made on first need.
class SparseOperand {
 public:
  /// Throws InputError if the arrays do not describe a matrix.
  SparseOperand(Workspace& ws, const SparseView& callers);
  SparseOperand(const SparseOperand&) = delete;
  SparseOperand& operator=(const SparseOperand&) = delete;
  ~SparseOperand() { ws_.count_host_bytes(-host_bytes_); }

  /// On the host: real, with ascending indices.
  [[nodiscard]] const SparseView& view() const { return view_; }
  /// The same, as CSR of S or of S'.
  SparseView rows_of(bool transposed);
  /// From now on S is this matrix.
  void replace(SparseMatrix matrix);

  /// out = S x or S' x, as in Backend::sparse_gemm.
  void multiply(bool transposed, MatrixView x, MutableView out);
  /// What the copies take of the workspace's memory.
  [[nodiscard]] Index bytes() const;

 private:
  struct OnDevice {
    Buffer values, indices, offsets;
    SparseView view;
  };

  void count_copies();
  OnDevice uploaded(bool transposed);

  Workspace& ws_;
  SparseView view_;
  std::optional<SparseMatrix> own_;    // behind `view_`
  std::optional<SparseMatrix> other_;  // with the other compression
  Index host_bytes_ = 0;
  std::array<std::optional<OnDevice>, 2> on_device_;  // S and S'
};

}  // namespace gpupca::detail
