#include "core/plan/planner.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/eigen/selection.hpp"

namespace gpupca {
namespace {

constexpr Index kPlenty = Index{1} << 40;

Machine machine_with(Index limit) {
  const CostModel costs{.gemm = 2e11,
                        .bandwidth = 4e10,
                        .eigh = {.quadratic = 8e-8, .cubic = 7e-11},
                        .step_seconds = 5e-5,
                        .panel_bytes = 1 << 20};
  const std::vector<ProductKind> own = {
      ProductKind::floating_point(Operation::fused, ElementType::float32, 1e11),
      ProductKind::floating_point(Operation::fused, ElementType::float64, 5e10),
      {Operation::fused, Arithmetic::rounded_vectors, ElementType::uint8, ElementType::float32,
       0x1p-15, 3e11}};
  return {costs, Capabilities(costs, own, true).products, limit};
}

Method plan(Index samples, Index features, Index count, Index limit = kPlenty,
            const Constraints& constraints = {}) {
  return first_plan({{samples, features}, count}, constraints, machine_with(limit)).method;
}

TEST(Planner, ChoosesByShape) {
  EXPECT_EQ(plan(1'000'000, 200, 50).solver, Solver::covariance);
  EXPECT_EQ(plan(200, 1'000'000, 50).solver, Solver::gram);
  EXPECT_EQ(plan(30'000, 20'000, 10).solver, Solver::lanczos);
  EXPECT_TRUE(plan(5000, 1000, 900).uses_dense_eigensolver());
  EXPECT_FALSE(plan(500'000, 2000, 100).uses_dense_eigensolver());
}

TEST(Planner, AvoidsACrossProductThatDoesNotFit) {
  const Method roomy = plan(500'000, 3000, 250);
  const Method tight = plan(500'000, 3000, 250, 64 << 20);
  EXPECT_EQ(roomy.solver, Solver::covariance);
  EXPECT_EQ(tight.solver, Solver::lanczos);
  EXPECT_LE(tight.bytes, 64 << 20);
}

TEST(Planner, TakesFloat64AtOnceForManyComponents) {
  EXPECT_EQ(plan(1500, 1500, 50).product.precision, ElementType::float32);
  EXPECT_EQ(plan(1500, 1500, 500).product.precision, ElementType::float64);
}

TEST(Planner, StartsWithTheSolverNamed) {
  for (const Solver solver :
       {Solver::covariance, Solver::gram, Solver::lanczos, Solver::svd, Solver::randomized}) {
    EXPECT_EQ(plan(3000, 200, 199, kPlenty, {.solver = solver}).solver, solver);
  }
}

TEST(Planner, LetsLanczosGiveUpOnlyForAMethodThatFits) {
  EXPECT_TRUE(std::isfinite(plan(30'000, 20'000, 10).lanczos.fallback_seconds));
  EXPECT_FALSE(std::isfinite(plan(30'000, 20'000, 10, 100 << 20).lanczos.fallback_seconds));
}

TEST(NextPlan, ClimbsFromFloat32ToAnSvd) {
  const Machine machine = machine_with(kPlenty);
  Plan plan = first_plan({{30'000, 20'000}, 10}, {}, machine);
  std::vector<std::pair<Solver, ElementType>> ladder;
  for (int step = 0; step < 4;
       ++step, plan = next_plan(plan, {Outcome::precision_too_low}, machine))
    ladder.emplace_back(plan.method.solver, plan.method.product.precision);
  EXPECT_EQ(ladder, (decltype(ladder){{Solver::lanczos, ElementType::float32},
                                      {Solver::lanczos, ElementType::float64},
                                      {Solver::covariance, ElementType::float64},
                                      {Solver::svd, ElementType::float64}}));
}

TEST(NextPlan, StopsRoundingVectorsOnceThatWasTooCoarse) {
  const Machine machine = machine_with(kPlenty);
  const Plan first = first_plan({{30'000, 20'000, ElementType::uint8}, 10}, {}, machine);
  EXPECT_TRUE(first.method.product.kind.rounds_vectors());
  EXPECT_FALSE(next_plan(first, {Outcome::rounding_too_coarse}, machine)
                   .method.product.kind.rounds_vectors());
}

TEST(NextPlan, KeepsTheCrossProductOfALanczosRunThatGaveUp) {
  const Machine machine = machine_with(kPlenty);
  const Plan first = first_plan({{500'000, 2000}, 100}, {}, machine);
  const Method next = next_plan(first, {Outcome::slow_convergence, 100, 3}, machine).method;
  EXPECT_GT(first.method.forming_seconds, 0);
  EXPECT_TRUE(next.uses_dense_eigensolver());
  EXPECT_EQ(next.forming_seconds, 0);
}

TEST(NextPlan, GivesLanczosAnotherRunIfOnlyTheCountWasMisjudged) {
  const Machine machine = machine_with(kPlenty);
  const Plan first = first_plan({{30'000, 20'000}, 10, false}, {}, machine);
  const Plan next = next_plan(first, {Outcome::more_components, 40, 1}, machine);
  EXPECT_EQ(next.method.solver, Solver::lanczos);
  EXPECT_EQ(next.workload.count, 40);
  EXPECT_NE(next_plan(next, {Outcome::slow_convergence, 40, 1}, machine).method.solver,
            Solver::lanczos);
}

TEST(Planner, PredictsTheCountForAFractionFromAFewValues) {
  for (const double decay : {0.3, 1.0, 1.2, 2.0}) {
    std::vector<double> values(2000);
    for (Index i = 0; i < 2000; ++i) values[i] = std::pow(to_double(i + 1), -decay);
    Selection selection(Components::variance(decay < 2 ? 0.95 : 0.995), 5000, 2000, true);
    selection.set_scale(std::accumulate(values.begin(), values.end(), 0.0), 1);
    const double count = to_double(selection.count(values));
    EXPECT_NEAR(to_double(selection.count(std::span(values).first(60))), count, 0.2 * count)
        << decay;
  }
}

}  // namespace
}  // namespace gpupca
