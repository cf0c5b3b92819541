#include "cpu/blas.hpp"

#define EIGEN_USE_BLAS
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "core/backend/backend.hpp"
#include "core/base/narrow.hpp"

namespace gpupca::detail::cpu::blas {
namespace {

/// The transpose of a view with contiguous rows, which is a column-major matrix.
template <class T, class Void>
auto transpose_of(BasicView<Void> view) {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Mapped = std::conditional_t<std::is_const_v<Void>, const Dense, Dense>;
  return Eigen::Map<Mapped, Eigen::Unaligned, Eigen::OuterStride<>>(
      view.template at<T>(), narrow(view.cols), narrow(view.rows),
      Eigen::OuterStride<>(narrow(view.row_stride)));
}

/// Calls `function` with the transpose of a view that has contiguous rows or columns.
template <class T, class Function>
void with_transpose(MatrixView view, const Function& function) {
  if (has_contiguous_rows(view)) return function(transpose_of<T>(view));
  function(transpose_of<T>(view.transposed()).transpose());
}

}  // namespace

void gemm(double alpha, MatrixView a, MatrixView b, MutableView c) {
  with_real_type(c.type, [&]<class T>(T) {
    with_transpose<T>(a, [&](const auto& at) {
      with_transpose<T>(b, [&](const auto& bt) {
        transpose_of<T>(c).noalias() += static_cast<T>(alpha) * bt * at;
      });
    });
  });
}

void symm(MatrixView vectors, MatrixView symmetric, MutableView out) {
  with_real_type(out.type, [&]<class T>(T) {
    transpose_of<T>(out).noalias() +=
        transpose_of<T>(symmetric).template selfadjointView<Eigen::Upper>() *
        transpose_of<T>(vectors);
  });
}

// Eigen declares syr2k, but has no expression that calls it.
void subtract_both_ways(MatrixView a, MatrixView b, MutableView symmetric) {
  const int order = narrow(symmetric.rows);
  const int depth = narrow(a.rows);
  const int a_stride = narrow(a.row_stride);
  const int b_stride = narrow(b.row_stride);
  const int stride = narrow(symmetric.row_stride);
  const double minus = -1;
  const double plus = 1;
  dsyr2k_("U", "N", &order, &depth, &minus, a.at<double>(), &a_stride, b.at<double>(), &b_stride,
          &plus, symmetric.at<double>(), &stride);
}

}  // namespace gpupca::detail::cpu::blas
