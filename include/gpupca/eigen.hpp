#pragma once

/// Views of Eigen's matrices, and Eigen's maps of results. Nothing is copied.

#include "gpupca/export.hpp"

#ifdef GPUPCA_HAS_CXX20

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <span>

#include "gpupca/gpupca.hpp"

namespace gpupca {
namespace detail {

template <class Scalar>
using ElementOfEigen = std::conditional_t<
    std::is_same_v<Scalar, Eigen::half>, Float16,
    std::conditional_t<std::is_same_v<Scalar, Eigen::bfloat16>, BFloat16, Scalar>>;

}  // namespace detail

/// A matrix, an array, or a map, block or transpose of one, with a sample per row.
template <class Derived>
MatrixView view(const Eigen::DenseBase<Derived>& matrix) {
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                "an expression has no memory to view; assign it to a matrix first");
  using Entry = detail::ElementOfEigen<typename Derived::Scalar>;
  const Derived& m = matrix.derived();
  return strided(reinterpret_cast<const Entry*>(m.data()), m.rows(), m.cols(), m.rowStride(),
                 m.colStride());
}

/// A view of a temporary matrix would dangle.
template <class Derived>
void view(const Eigen::PlainObjectBase<Derived>&&) = delete;

/// For the `out` of a model's calls: a matrix or a block of float or double.
template <class Dense>
requires std::derived_from<std::remove_cvref_t<Dense>, Eigen::DenseBase<std::remove_cvref_t<Dense>>>
    MutableView mutable_view(Dense&& m) {
  return strided(m.data(), m.rows(), m.cols(), m.rowStride(), m.colStride());
}

/// Throws InputError unless the matrix is compressed.
template <class Scalar, int kOptions, class StorageIndex>
SparseView view(const Eigen::SparseMatrix<Scalar, kOptions, StorageIndex>& m) {
  if (!m.isCompressed()) throw InputError("call makeCompressed() on the sparse matrix first");
  return m.IsRowMajor ? csr(m.valuePtr(), m.innerIndexPtr(), m.outerIndexPtr(), m.rows(), m.cols())
                      : csc(m.valuePtr(), m.innerIndexPtr(), m.outerIndexPtr(), m.rows(), m.cols());
}

template <class Scalar, int kOptions, class StorageIndex>
void view(const Eigen::SparseMatrix<Scalar, kOptions, StorageIndex>&&) = delete;

/// A result, or a model's components. Throws InputError unless T is the element type.
template <class T>
auto as_eigen(const Matrix& matrix) {
  return Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>(
      matrix.view().at<T>(), matrix.rows(), matrix.cols());
}

/// A map of a temporary would dangle.
template <class T>
void as_eigen(const Matrix&&) = delete;

/// A model's mean or variances.
inline auto as_eigen(std::span<const double> values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
}

}  // namespace gpupca

#endif
