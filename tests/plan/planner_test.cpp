#include "core/plan/planner.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/base/arithmetic.hpp"

namespace gpupca {
namespace {

constexpr Index kPlenty = Index{1} << 40;

Plan plan(Index samples, Index features, Index count, Index limit = kPlenty,
          const Constraints& constraints = {}) {
  const Rates rates{.gemm = 2e11,
                    .fused = 1e11,
                    .bandwidth = 4e10,
                    .eigh_quadratic = 8e-8,
                    .eigh_cubic = 7e-11,
                    .step_seconds = 5e-5,
                    .panel_bytes = 1 << 20};
  return choose_plan({.samples = samples, .features = features, .count = count}, constraints, rates,
                     limit);
}

TEST(Planner, ChoosesByShape) {
  EXPECT_EQ(plan(1'000'000, 200, 50).solver, Solver::covariance);
  EXPECT_EQ(plan(200, 1'000'000, 50).solver, Solver::gram);
  EXPECT_EQ(plan(30'000, 20'000, 10).solver, Solver::lanczos);
  EXPECT_TRUE(plan(5000, 1000, 900).dense);
  EXPECT_FALSE(plan(500'000, 2000, 100).dense);
}

TEST(Planner, AvoidsASquareThatDoesNotFit) {
  const Plan roomy = plan(500'000, 3000, 250);
  const Plan tight = plan(500'000, 3000, 250, 64 << 20);
  EXPECT_EQ(roomy.solver, Solver::covariance);
  EXPECT_EQ(tight.solver, Solver::lanczos);
  EXPECT_LE(tight.bytes, 64 << 20);
}

TEST(Planner, TakesFloat64AtOnceForManyComponents) {
  EXPECT_EQ(plan(1500, 1500, 50).precision, ElementType::float32);
  EXPECT_EQ(plan(1500, 1500, 500).precision, ElementType::float64);
}

TEST(Planner, StartsWithTheSolverNamed) {
  for (const Solver solver :
       {Solver::covariance, Solver::gram, Solver::lanczos, Solver::svd, Solver::randomized}) {
    EXPECT_EQ(plan(3000, 200, 199, kPlenty, {.solver = solver}).solver, solver);
  }
}

TEST(Planner, LetsLanczosGiveUpOnlyForARouteThatFits) {
  EXPECT_TRUE(std::isfinite(plan(30'000, 20'000, 10).budget.rival_seconds));
  EXPECT_FALSE(std::isfinite(plan(30'000, 20'000, 10, 100 << 20).budget.rival_seconds));
}

TEST(Planner, ForeseesTheCountForAShareFromAFewValues) {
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
