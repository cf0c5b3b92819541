// A peer for compare_sparse.py, which compiles it: Spectra's Lanczos solver on the implicitly
// centered matrix, on its shorter side, with Eigen's threaded sparse products.

#include <Spectra/SymEigsSolver.h>

#include <Eigen/SparseCore>

namespace {

using Sparse = Eigen::SparseMatrix<float, Eigen::RowMajor>;
using Vector = Eigen::VectorXf;

class CenteredCrossProduct {
 public:
  using Scalar = float;

  explicit CenteredCrossProduct(const Eigen::Map<const Sparse>& x)
      : x_(x), transposed_(x.transpose()) {}

  [[nodiscard]] Eigen::Index rows() const { return std::min(x_.rows(), x_.cols()); }
  [[nodiscard]] Eigen::Index cols() const { return rows(); }

  // With the centering P = I - 1 1' / n, this applies P X X' P or X' P X.
  void perform_op(const float* in, float* out) const {
    const auto centered = [](const Vector& v) -> Vector { return v.array() - v.mean(); };
    const Eigen::Map<const Vector> v(in, rows());
    Eigen::Map<Vector>(out, rows()) = x_.rows() < x_.cols()
                                          ? centered(x_ * Vector(transposed_ * centered(v)))
                                          : Vector(transposed_ * centered(x_ * v));
  }

 private:
  Eigen::Map<const Sparse> x_;
  Sparse transposed_;
};

}  // namespace

/// Writes the k largest variances of a CSR matrix, and returns how many have converged.
extern "C" int spectra_pca(int rows, int cols, int k, const int* offsets, const int* indices,
                           const float* values, float* variances) {
  CenteredCrossProduct product({rows, cols, offsets[rows], offsets, indices, values});
  Spectra::SymEigsSolver solver(product, k, 2 * k + 1);
  solver.init();
  const auto found = solver.compute(Spectra::SortRule::LargestAlge, 1000, 1e-3F);
  const Eigen::MatrixXf vectors = solver.eigenvectors();  // a PCA needs them, so they are timed
  Eigen::Map<Vector>(variances, found) = solver.eigenvalues() / static_cast<float>(rows - 1);
  return static_cast<int>(vectors.cols());
}
