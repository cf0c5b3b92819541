#pragma once

#include <span>

#include "gpupca/export.hpp"
#include "gpupca/view.hpp"

namespace gpupca {

/// A row-major matrix that owns its memory.
class GPUPCA_API Matrix {
 public:
  Matrix() = default;
  /// The entries are not initialized.
  Matrix(ElementType type, Index rows, Index cols);
  /// A copy of `source`, cast to `type`.
  Matrix(MatrixView source, ElementType type);
  Matrix(const Matrix& other) : Matrix(other.view(), other.type()) {}
  Matrix(Matrix&& other) noexcept;
  Matrix& operator=(Matrix other) noexcept;
  ~Matrix();

  [[nodiscard]] ElementType type() const { return view_.type; }
  [[nodiscard]] Index rows() const { return view_.rows; }
  [[nodiscard]] Index cols() const { return view_.cols; }
  double operator()(Index i, Index j) const { return view_(i, j); }

  /// A view of a temporary Matrix would dangle, so it does not compile. Give the matrix a name.
  [[nodiscard]] MatrixView view() const& { return view_; }
  [[nodiscard]] MutableView mutable_view() & { return view_; }
  operator MatrixView() const& { return view_; }
  [[nodiscard]] MatrixView view() const&& = delete;
  operator MatrixView() const&& = delete;

  /// All entries, row after row. Throws InputError unless T is the element type.
  template <Element T>
  [[nodiscard]] std::span<const T> values() const& {
    return {view_.at<T>(), static_cast<std::size_t>(rows() * cols())};
  }
  template <Element T>
  std::span<const T> values() const&& = delete;

 private:
  MutableView view_;
};

}  // namespace gpupca
