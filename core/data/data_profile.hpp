#pragma once

#include "core/backend/capabilities.hpp"

namespace gpupca::detail {

/// Which cross-product of the n x p data matrix A a solver works with: B' B, for the B given here.
enum class Side {
  scatter,  ///< B = A, so B' B is p x p
  gram,     ///< B = A', so B' B is n x n, and the components come from a back-projection
};

/// How the data is multiplied.
struct ProductSpec {
  Side side = Side::scatter;
  ElementType precision = ElementType::float64;  ///< of the results
  ProductKind kind = ProductKind::floating_point(Operation::cross_product, ElementType::float64);
  double step = 0;  ///< what A's entries are rounded to multiples of, if the kind rounds the data

  /// Whether a cross-product matrix that was formed in this way can stand in for `other`.
  [[nodiscard]] bool serves(const ProductSpec& other) const {
    return side == other.side && size_of(precision) >= size_of(other.precision);
  }
};

/// Sparse data is multiplied by this many vectors at a time: their float64 entries fill a cache
/// line.
inline constexpr Index kSparseTile = 8;

/// What the cost of a data matrix's operations depends on.
struct DataProfile {
  Index rows = 0;
  Index cols = 0;
  ElementType type = ElementType::float32;
  bool rows_contiguous = true;
  bool cols_contiguous = false;
  bool holds_bytes = false;  ///< every entry is an integer from 0 to 255, and no row has a weight
  /// The features' largest standard deviation, in steps of a grid that a sample of the entries lies
  /// on; 0 if there is none.
  double grid_deviation = 0;
  bool standardized = false;
  bool mean_is_small = true;    ///< as in ColumnStatistics
  bool streams = false;         ///< the data crosses the bus to a device in every pass
  double read_rate = HUGE_VAL;  ///< bytes per second, if every pass reads from a RowSource
  bool has_rows = true;         ///< false if only the scatter matrix is known
  Index ranks = 1;
  bool is_weighted = false;
  bool is_sparse = false;
  Index stored = 0;  ///< entries of sparse data, on all ranks
  /// The mean square of the numbers of entries in sparse data's rows, over their squared mean: 1 if
  /// all have as many. Then the same for its columns.
  double row_unevenness = 1;
  double column_unevenness = 1;

  [[nodiscard]] Index order(Side side) const { return side == Side::gram ? rows : cols; }
  [[nodiscard]] Index depth(Side side) const { return side == Side::gram ? cols : rows; }
  [[nodiscard]] bool has_source() const { return std::isfinite(read_rate); }
  /// Whether all of the data is in this process's memory.
  [[nodiscard]] bool is_local() const { return !has_source() && ranks == 1; }
};

}  // namespace gpupca::detail
