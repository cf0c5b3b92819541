#include "gpupca/matrix.hpp"

#include <cstdlib>
#include <utility>

#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {

Matrix::Matrix(ElementType type, Index rows, Index cols) {
  if (rows < 0 || cols < 0) throw InputError(text("a matrix cannot be ", rows, " x ", cols));
  view_ = {allocate_host(matrix_bytes(type, rows, cols)), type, rows, cols, cols, 1};
}

Matrix::Matrix(MatrixView source, ElementType type) : Matrix(type, source.rows, source.cols) {
  if (source.empty()) return;
  if (source.memory != Memory::host) throw InputError("a Matrix copies only from host memory");
  copy_on_host(source, view_);
}

Matrix::Matrix(Matrix&& other) noexcept : view_(std::exchange(other.view_, {})) {}

Matrix& Matrix::operator=(Matrix other) noexcept {
  std::swap(view_, other.view_);
  return *this;
}

Matrix::~Matrix() { std::free(view_.data); }

}  // namespace gpupca
