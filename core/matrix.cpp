#include "gpupca/matrix.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {

Matrix::Matrix(ElementType type, Index rows, Index cols) {
  if (rows < 0 || cols < 0) throw InputError(text("a matrix cannot be ", rows, " x ", cols));
  view_ = {allocate_host(matrix_bytes(type, rows, cols)), type, rows, cols, cols, 1};
}

Matrix::Matrix(MatrixView source, ElementType type) : Matrix(type, source.rows, source.cols) {
  if (source.empty()) return;
  with_element_type(source.type, [&]<class From>(From) {
    with_element_type(type, [&]<class To>(To) {
      // In tiles, so that a transposing copy uses each cache line that it reads.
      const Index tile = source.col_stride == 1 ? cols() : 64;
      for (Index first = 0; first < cols(); first += tile) {
        const Index count = std::min(tile, cols() - first);
        for (Index i = 0; i < rows(); ++i) {
          const From* from = source.at<From>(i, first);
          To* to = view_.at<To>(i, first);
          for (Index j = 0; j < count; ++j) to[j] = static_cast<To>(from[j * source.col_stride]);
        }
      }
    });
  });
}

Matrix::Matrix(Matrix&& other) noexcept : view_(std::exchange(other.view_, {})) {}

Matrix& Matrix::operator=(Matrix other) noexcept {
  std::swap(view_, other.view_);
  return *this;
}

Matrix::~Matrix() { std::free(view_.data); }

void Matrix::require_type(ElementType wanted) const {
  if (wanted != type()) {
    throw InputError(text("the matrix holds ", name_of(type()), ", not ", name_of(wanted)));
  }
}

}  // namespace gpupca
