// The CPU's dense eigensolver against LAPACK's, with the thresholds that fits use.

#include <gtest/gtest.h>

#include "core/backend/host_backend.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/fortran.hpp"

namespace gpupca::test {
namespace {

/// Replaces the matrix by its eigenvectors, one per row, and returns the values, ascending.
std::vector<double> syevd(Table& matrix) {
  const int order = static_cast<int>(matrix.rows());
  const int work_size = 1 + 6 * order + 2 * order * order;
  const int index_size = 3 + 5 * order;
  std::vector<double> values(order);
  std::vector<double> work(work_size);
  std::vector<int> indices(index_size);
  int info = 0;
  dsyevd_("V", "U", &order, &matrix(0, 0), &order, values.data(), work.data(), &work_size,
          indices.data(), &index_size, &info, 1, 1);
  EXPECT_EQ(info, 0);
  return values;
}

/// The scatter matrix of columns whose variances fall as a power law.
void expect_as_syevd(Index order, Index count, double decay) {
  Table data = gaussian(order + 20, order, order);
  const std::vector<double> scales = power_law(order, decay);
  for (Index i = 0; i < data.rows(); ++i) {
    for (Index j = 0; j < order; ++j) data(i, j) *= scales[j];
  }
  Table matrix = product(transposed(data), data);
  Table values(1, count);
  Table vectors(count, order);
  make_host_backend(2)->eigh(matrix.view(), values.mutable_view(), vectors.mutable_view(),
                             HUGE_VAL);
  const std::vector<double> expected = syevd(matrix);
  const double error = 50 * epsilon_of(ElementType::float64) * expected.back();
  for (Index i = 0, at = order - 1; i < count; ++i, --at) {
    EXPECT_NEAR(values(0, i), expected[at], error) << order << ", value " << i;
    // By Davis and Kahan, two solutions' vectors differ by at most the error over the gap.
    const double gap = std::min(i > 0 ? expected[at + 1] - expected[at] : HUGE_VAL,
                                at > 0 ? expected[at] - expected[at - 1] : HUGE_VAL);
    double apart = 0;
    double opposed = 0;
    for (Index j = 0; j < order; ++j) {
      apart += squared(vectors(i, j) - matrix(at, j));
      opposed += squared(vectors(i, j) + matrix(at, j));
    }
    EXPECT_LE(std::sqrt(std::min(apart, opposed)), error / gap + 1e-14)
        << order << ", vector " << i;
  }
}

TEST(Eigh, AgreesWithSyevdInOneStage) {
  for (const Index order : {2, 7, 64, 161, 333}) {
    for (const double decay : {0.0, 0.6, 2.0}) expect_as_syevd(order, order, decay);
  }
}

TEST(LargeEigh, AgreesWithSyevdInTwoStages) { expect_as_syevd(1931, 150, 0.6); }

}  // namespace
}  // namespace gpupca::test
