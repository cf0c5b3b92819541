#include "gpupca/eigen.hpp"

#include <gtest/gtest.h>

namespace {

template <class M>
concept HasView = requires(M matrix) {
  gpupca::view(std::forward<M>(matrix));
};
static_assert(HasView<Eigen::MatrixXf&> && !HasView<Eigen::MatrixXf> &&
              HasView<Eigen::Map<Eigen::MatrixXf>>);

template <class Dense>
void expect_in_place(const Dense& matrix) {
  const gpupca::MatrixView view = gpupca::view(matrix);
  EXPECT_EQ(view.data, matrix.data());
  ASSERT_EQ(std::pair(view.rows, view.cols), std::pair(matrix.rows(), matrix.cols()));
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j)
      EXPECT_EQ(view(i, j), static_cast<double>(matrix(i, j)));
  }
}

TEST(Eigen, AViewHasTheEntriesOfEveryLayoutAndType) {
  const Eigen::MatrixXd columns = Eigen::MatrixXd::Random(6, 5);
  const Eigen::Array<float, 6, 5, Eigen::RowMajor> rows = columns.cast<float>();
  expect_in_place(columns.block(1, 2, 4, 3));
  expect_in_place(columns.transpose());
  expect_in_place(columns.row(2));
  expect_in_place(rows.col(1));
  expect_in_place(rows.cast<Eigen::half>().eval());
  expect_in_place((rows > 0).eval());
}

TEST(Eigen, ResultsMapBackWithoutACopy) {
  const Eigen::MatrixXd data = Eigen::MatrixXd::Random(30, 5);
  const Eigen::SparseMatrix<double> sparse = data.sparseView();
  const gpupca::Model model = gpupca::fit({}, gpupca::view(sparse), {.components = 2});
  const auto components = gpupca::as_eigen<double>(model.components());
  EXPECT_EQ(components.data(), model.components().view().data);
  Eigen::MatrixXd scores(30, 3);
  model.transform(gpupca::view(data), gpupca::mutable_view(scores.rightCols(2)));
  const Eigen::MatrixXd centered = data.rowwise() - gpupca::as_eigen(model.mean()).transpose();
  EXPECT_TRUE(scores.rightCols(2).isApprox(centered.lazyProduct(components.transpose())));
  EXPECT_THROW(gpupca::as_eigen<float>(model.components()), gpupca::InputError);
}

}  // namespace
