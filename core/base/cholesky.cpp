#include "core/base/cholesky.hpp"

#include <cmath>

namespace gpupca::detail {

Table cholesky(const Table& table, Index first_col) {
  Table factor(table.rows(), table.rows());
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double* left = &factor(i, 0);
      const double* right = &factor(j, 0);
      double known = 0;
#pragma omp simd reduction(+ : known) simdlen(8)
      for (Index k = 0; k < j; ++k) known += left[k] * right[k];
      const double entry = table(i, first_col + j) - known;
      factor(i, j) = i == j ? std::sqrt(entry) : entry / factor(j, j);
    }
  }
  return factor;
}

void solve_factored(const Table& factor, std::span<double> b) {
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index k = 0; k < i; ++k) b[i] -= factor(i, k) * b[k];
    b[i] /= factor(i, i);
  }
  for (Index i = factor.rows() - 1; i >= 0; --i) {
    b[i] /= factor(i, i);
    for (Index k = 0; k < i; ++k) b[k] -= factor(i, k) * b[i];
  }
}

Table lower_inverse(const Table& factor) {
  Table inverse(factor.rows(), factor.rows());
  for (Index i = 0; i < factor.rows(); ++i) {
    inverse(i, i) = 1;
    for (Index k = 0; k < i; ++k) {
      for (Index j = 0; j <= k; ++j) inverse(i, j) -= factor(i, k) * inverse(k, j);
    }
    for (Index j = 0; j <= i; ++j) inverse(i, j) /= factor(i, i);
  }
  return inverse;
}

Table lower_product(const Table& a, const Table& b) {
  Table product(a.rows(), a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index k = 0; k <= i; ++k) {
      for (Index j = 0; j <= k; ++j) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

}  // namespace gpupca::detail
