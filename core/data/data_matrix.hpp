#pragma once

#include "core/data/column_statistics.hpp"
#include "core/data/data_profile.hpp"
#include "core/eigen/operator.hpp"

namespace gpupca::detail {

/// The lower triangle of B' B, ready for an eigensolver.
struct CrossProduct {
  Buffer matrix;
  ProductSpec spec = {};
  /// How much the sums exceeded the centered entries. It adds eps times this to each eigenvalue's
  /// error.
  double excess = 0;
  double off_grid = 0;  ///< the Frobenius norm of what moving B's entries to their grid has changed
};

/// The centered and scaled data A of ColumnStatistics, which is never stored. Every solver reaches
/// the data through this class. B stands for A, or for A' on the Gram side. With several ranks,
/// each has some of B's rows, and all must make the same calls.
class DataMatrix {
 public:
  DataMatrix(Workspace& ws, ColumnStatistics columns) : ws_(ws), columns_(std::move(columns)) {}
  DataMatrix(const DataMatrix&) = delete;
  DataMatrix& operator=(const DataMatrix&) = delete;
  virtual ~DataMatrix() = default;

  [[nodiscard]] Workspace& workspace() const { return ws_; }
  [[nodiscard]] const ColumnStatistics& columns() const { return columns_; }
  [[nodiscard]] virtual DataProfile profile() const = 0;
  /// The part of the workspace's memory that the data itself takes.
  [[nodiscard]] virtual Index bytes() const = 0;

  /// Visits this rank's rows of B, in dense blocks whose terms have this floating-point type.
  virtual void for_each_block(Side side, ElementType type,
                              const std::function<void(const Centered&)>& visit) = 0;
  /// The blocks' type and layout, with at least as many rows as they have together.
  [[nodiscard]] virtual MatrixView block_shape(Side side) const = 0;
  /// out = vectors B', for the rows of all ranks. `vectors` is k x B's columns, and `out` k x its
  /// rows.
  virtual void multiply(Side side, MatrixView vectors, MutableView out) = 0;

  // The others work on those blocks, unless a kind of data knows better.

  /// The operator of B' B, which is not formed. It must not outlive this object.
  virtual Operator implicit_operator(const ProductSpec& spec);
  /// The lower triangle of B' B, in the spec's precision. Its matrix is empty if the spec counts on
  /// a grid that the data turns out not to lie on.
  virtual CrossProduct cross_product(const ProductSpec& spec);
  /// The same in float32, from about `rows` of B's rows that are evenly spread, and so smaller by
  /// that fraction. It is empty if they cannot be reached without a pass.
  virtual Buffer sampled_cross_product(Side /*side*/, Index /*rows*/) { return {}; }
  /// Visits vectors B' for this rank's rows of B, some of its columns at a time.
  virtual void for_each_scores(Side side, MatrixView vectors,
                               const std::function<void(MatrixView)>& visit);
  /// Visits this rank's rows of B as panels of float64, which `visit` may overwrite.
  void for_each_panel(Side side, const std::function<void(MutableView)>& visit);

 protected:
  Workspace& ws_;
  ColumnStatistics columns_;
};

/// out += vectors b', for a dense block. `report` gets the fraction done.
void add_products(Workspace& ws, const Centered& b, MatrixView vectors, MutableView out,
                  const std::function<void(double)>& report);

}  // namespace gpupca::detail
