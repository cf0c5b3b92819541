#include "core/eigen/lanczos.hpp"

#include <gtest/gtest.h>

#include "core/backend/host_backend.hpp"
#include "tests/support/dense.hpp"

namespace gpupca::test {
namespace {

TEST(Lanczos, ConvergesAtOnceFromAStartBlockOfEigenvectors) {
  constexpr Index kOrder = 300;
  Table c =
      tabulate(kOrder, kOrder, [](Index i, Index j) { return i == j ? 1 / to_double(1 + i) : 0; });
  const Table axes = identity(kOrder);
  const auto vectors_needed = [&](MatrixView start) {
    const std::unique_ptr<Backend> host = make_host_backend(1);
    Workspace ws(*host, {});
    const Selection selection(3, kOrder, kOrder, false);
    const Contract contract(ElementType::float64, {});
    Random random(0);
    EigenProblem problem{ws, selection, contract, random};
    const Operator formed = formed_operator(ws, c.mutable_view());
    Lanczos lanczos(problem, formed, 4, 200, start);
    do {
      lanczos.extend_to(0, 1);
    } while (lanczos.test_convergence() == Lanczos::State::running);
    EXPECT_NEAR(lanczos.result().values[2], 1.0 / 3, 1e-12);
    return lanczos.multiplied();
  };
  EXPECT_EQ(vectors_needed(axes.view().row_range(0, 3)), 4);
  EXPECT_GT(vectors_needed({}), 20);
}

}  // namespace
}  // namespace gpupca::test
