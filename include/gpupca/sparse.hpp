#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "gpupca/export.hpp"
#include "gpupca/row_source.hpp"
#include "gpupca/view.hpp"

namespace gpupca {

/// Which lines of a sparse matrix are stored one after another: rows in CSR, columns in CSC.
enum class Compression { rows, columns };

enum class IndexType { int32, int64 };

/// Someone else's sparse matrix in host memory, as SciPy, Eigen and MATLAB hold one. Line i has the
/// entries from offsets[i] up to offsets[i + 1]. Their indices count from 0, in any order; the
/// values of a repeated index add up.
struct SparseView {
  Compression compression = Compression::rows;
  Index rows = 0;
  Index cols = 0;
  Index capacity = 0;  ///< the length of `values` and of `indices`
  ElementType type = ElementType::float32;
  IndexType index_type = IndexType::int32;  ///< of `indices` and `offsets`
  const void* values = nullptr;
  const void* indices = nullptr;
  const void* offsets = nullptr;  ///< one more than the lines

  [[nodiscard]] Index lines() const { return compression == Compression::rows ? rows : cols; }
  [[nodiscard]] Index offset(Index line) const {
    return index_type == IndexType::int32 ? static_cast<const std::int32_t*>(offsets)[line]
                                          : static_cast<const std::int64_t*>(offsets)[line];
  }
  [[nodiscard]] Index stored() const { return lines() == 0 ? 0 : offset(lines()) - offset(0); }

  [[nodiscard]] SparseView transposed() const {
    SparseView other = *this;
    other.compression = compression == Compression::rows ? Compression::columns : Compression::rows;
    std::swap(other.rows, other.cols);
    return other;
  }
};

/// A CSR view. `offsets` has rows + 1 entries, and its last is the length of the other two arrays.
template <Element T, std::signed_integral I>
requires(sizeof(I) == 4 || sizeof(I) == 8) SparseView
    csr(const T* values, const I* indices, const I* offsets, Index rows, Index cols) {
  return {Compression::rows,
          rows,
          cols,
          rows > 0 ? offsets[rows] : 0,
          element_type_of<T>,
          sizeof(I) == 4 ? IndexType::int32 : IndexType::int64,
          values,
          indices,
          offsets};
}

/// A CSC view. `offsets` has cols + 1 entries.
template <Element T, std::signed_integral I>
SparseView csc(const T* values, const I* indices, const I* offsets, Index rows, Index cols) {
  return csr(values, indices, offsets, cols, rows).transposed();
}

/// A sparse matrix that owns its memory, with each line's indices ascending and distinct. It never
/// changes, and copies share their memory.
class GPUPCA_API SparseMatrix {
 public:
  using Add = std::function<void(Index row, Index col, double value)>;

  SparseMatrix() = default;
  /// Calls list(add) twice, and it must add the same entries both times, in any order. Values in
  /// one place add up. `type` is float32 or float64. Throws InputError for a place outside the
  /// matrix.
  SparseMatrix(Compression compression, ElementType type, Index rows, Index cols,
               const std::function<void(const Add&)>& list);
  /// A copy. Throws InputError if the view's arrays do not describe a matrix.
  SparseMatrix(const SparseView& source, Compression compression, ElementType type);

  [[nodiscard]] SparseView view() const& { return view_; }
  operator SparseView() const& { return view_; }
  [[nodiscard]] SparseView view() const&& = delete;
  operator SparseView() const&& = delete;

 private:
  std::shared_ptr<const void> memory_;
  SparseView view_;
};

/// The source of a sparse matrix's rows, made dense a chunk at a time.
GPUPCA_API RowSource source_of(const SparseView& view);

}  // namespace gpupca
