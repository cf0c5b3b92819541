#pragma once

#include "core/data/data_matrix.hpp"
#include "core/data/samples.hpp"
#include "core/runtime/sparse_operand.hpp"

namespace gpupca::detail {

/// Sparse samples S, or one rank's shard of them. A = P S D, where D has the features' factors, and
/// P subtracts each column's mean and multiplies the rows by their weights' roots, so products with
/// A need no dense copy. They are summed in float64. With several ranks, only the scatter side is
/// offered.
class SparseData final : public DataMatrix {
 public:
  /// Makes the first pass. Throws InputError as DenseData does, and for arrays that are no matrix.
  SparseData(Workspace& ws, const Samples& data, Preparation preparation);

  [[nodiscard]] DataProfile profile() const override;
  [[nodiscard]] Index bytes() const override { return matrix_.bytes() + 2 * roots_.bytes(); }
  void for_each_block(Side side, ElementType type,
                      const std::function<void(const Centered&)>& visit) override;
  [[nodiscard]] MatrixView block_shape(Side side) const override;
  void multiply(Side side, MatrixView vectors, MutableView out) override;
  Operator implicit_operator(const ProductSpec& spec) override;
  CrossProduct cross_product(const ProductSpec& spec) override;
  void for_each_scores(Side side, MatrixView vectors,
                       const std::function<void(MatrixView)>& visit) override;

 private:
  /// out = product(vectors), a few at a time. Here and below, `x` and `y` have them as float64
  /// columns.
  void in_tiles(MatrixView vectors, MutableView out,
                const std::function<Buffer(MutableView)>& product);
  /// B x. `x` is overwritten.
  Buffer times(Side side, MutableView x);
  /// y = P y, y = P' y, and x = D x.
  void center(MutableView y);
  void center_transposed(MutableView y);
  void multiply_by_roots(MutableView y);
  void scale(MutableView x);

  /// D S' W S D, for the weights W, or S D^2 S', from the products of the pairs of entries in each
  /// of B's rows.
  Table sum_of_pairs(Side side);

  DataProfile profile_;
  SparseOperand matrix_;
  std::vector<double> origin_;      // what has been subtracted from the columns of the matrix
  std::vector<double> host_roots_;  // of the weights of this rank's rows; empty without weights
  Buffer roots_, weights_;
  Buffer scaling_;  // D, as terms
};

}  // namespace gpupca::detail
