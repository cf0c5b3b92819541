// cuBLAS is column-major: it sees a view with contiguous rows as that view's transpose.

#include <algorithm>

#include "cuda/cuda_backend.hpp"

namespace gpupca::detail::cuda {
namespace {

template <class T>
struct Cublas;

template <>
struct Cublas<float> {
  static constexpr auto* gemm = cublasSgemm_64;
  static constexpr auto* syrk = cublasSsyrk_64;
  static constexpr auto* symm = cublasSsymm_64;
};

template <>
struct Cublas<double> {
  static constexpr auto* gemm = cublasDgemm_64;
  static constexpr auto* syrk = cublasDsyrk_64;
  static constexpr auto* symm = cublasDsymm_64;
};

/// What makes cuBLAS read the transpose of a view.
struct Transpose {
  explicit Transpose(MatrixView view)
      : operation(has_contiguous_rows(view) ? CUBLAS_OP_N : CUBLAS_OP_T),
        stride(has_contiguous_rows(view) ? view.row_stride : view.col_stride) {}

  cublasOperation_t operation;
  Index stride;
};

}  // namespace

void CudaBackend::gemm(double alpha, MatrixView a, MatrixView b, MutableView c, bool add) {
  if (!has_contiguous_rows(c))
    return gemm(alpha, b.transposed(), a.transposed(), c.transposed(), add);
  const Transpose at(a);
  const Transpose bt(b);
  with_real_type(c.type, [&]<class T>(T) {  // c' = b' a'
    const auto factor = static_cast<T>(alpha);
    const T beta = add ? 1 : 0;
    check(
        Cublas<T>::gemm(blas_.get(), bt.operation, at.operation, c.cols, c.rows, a.cols, &factor,
                        b.at<T>(), bt.stride, a.at<T>(), at.stride, &beta, c.at<T>(), c.row_stride),
        "gemm");
  });
}

void CudaBackend::syrk(const Centered& plain, MutableView symmetric) {
  const MatrixView a = plain.raw;
  // syrk gives each tile of the result to one multiprocessor, so a small result leaves most idle;
  // gemm can split the sums.
  constexpr Index kLeastSyrkOrder = 1024;
  // A GPU adds all of a sum's terms in one chain, and the float32 error grows with its length.
  const Index step = a.type == ElementType::float32 ? 2048 : a.rows;
  for (Index first = 0; first < a.rows; first += step) {
    const MatrixView rows = a.row_range(first, std::min(step, a.rows - first));
    if (a.cols < kLeastSyrkOrder) {
      gemm(1, rows.transposed(), rows, symmetric, true);
      continue;
    }
    const Transpose at(rows);
    with_real_type(a.type, [&]<class T>(T) {
      const T one = 1;
      check(Cublas<T>::syrk(blas_.get(), CUBLAS_FILL_MODE_UPPER, at.operation, a.cols, rows.rows,
                            &one, rows.at<T>(), at.stride, &one, symmetric.at<T>(),
                            symmetric.row_stride),
            "syrk");
    });
  }
}

void CudaBackend::syrk_many(MatrixView a, MutableView squares, Index count) {
  const Index depth = a.rows / count;
  const Index step = depth * a.row_stride;
  const double one = 1;
  const double none = 0;
  check(cublasDgemmStridedBatched_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, a.cols, a.cols, depth,
                                     &one, a.at<double>(), a.row_stride, step, a.at<double>(),
                                     a.row_stride, step, &none, squares.at<double>(),
                                     squares.row_stride, a.cols * squares.row_stride, count),
        "gemmStridedBatched");
}

void CudaBackend::symm(MatrixView vectors, MatrixView symmetric, MutableView out) {
  with_real_type(out.type, [&]<class T>(T) {  // out' = square vectors'
    const T one = 1;
    const T none = 0;
    check(Cublas<T>::symm(blas_.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, symmetric.rows,
                          vectors.rows, &one, symmetric.at<T>(), symmetric.row_stride,
                          vectors.at<T>(), vectors.row_stride, &none, out.at<T>(), out.row_stride),
          "symm");
  });
}

}  // namespace gpupca::detail::cuda
