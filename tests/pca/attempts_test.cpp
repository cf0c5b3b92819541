// Fits whose first plan is not enough, or would not be without a look at the data.

#include "core/backend/host_backend.hpp"
#include "tests/pca/accuracy_fixture.hpp"

namespace gpupca::test {
namespace {

TEST_P(Accuracy, MovesUpAndSaysSo) {
  const Table data = planted(900, 300, power_law(300, 5), 20);
  const Report single = fit(with_two_threads(), Stored(data, ElementType::float32),
                            {.components = 6, .solver = Solver::randomized})
                            .report();
  EXPECT_EQ(single.precision, ElementType::float64);
  EXPECT_TRUE(has_outcome(single, Outcome::precision_too_low)) << single.reason;
  const FitOptions covariance{.components = 6, .solver = Solver::covariance};
  const Report wide = fit(context(), data.view(), covariance).report();
  EXPECT_TRUE(has_outcome(wide, Outcome::small_values_refined)) << wide.reason;
  const Table steep = planted(200, 60, power_law(60, 9), 21);
  const Report last = fit(context(), steep.view(), {.solver = Solver::covariance}).report();
  EXPECT_EQ(last.solver, Solver::svd);
  EXPECT_TRUE(has_outcome(last, Outcome::precision_too_low)) << last.reason;
}

// Only a float32 eigensolver leaves small values to refine in a float32 attempt.
TEST_P(Accuracy, AllComponentsOfAMildSpectrumInFloat32) {
  if (!on_cpu()) GTEST_SKIP() << "a GPU's dense eigensolver stays in float64";
  const char* more = std::getenv("GPUPCA_TRIALS");
  Index refined = 0;
  for (int trial = 0; trial < (more != nullptr ? std::atoi(more) / 4 : 12); ++trial) {
    const Index order = 300 + 7 * (trial % 11);
    Table data = gaussian(order + 1 + trial % 3 * 20, order, 300 + trial);
    const double faint = std::pow(10.0, -1 - trial / 6 % 5);
    for (Index i = 0; i < data.rows(); ++i) {
      for (Index j = 1; j < order; ++j) {
        double& x = data(i, j);
        switch (trial % 6) {
          case 1: x = j % 2 == 1 ? data(i, j - 1) + faint * x : x; break;  // nearly equal columns
          case 2: x = j % 9 == 0 ? data(i, j - 1) : x; break;              // equal ones
          case 3: x *= j % 5 == 0 ? faint : 1; break;                      // small ones
          case 4: x = j % 7 == 0 ? 3 : x + 1000; break;                    // constant ones
          case 5: x = (i == j ? 1 : 0) + faint * x; break;                 // nearly equal values
          default: break;
        }
      }
    }
    const Stored stored(trial % 4 == 3 ? transposed(data) : data, ElementType::float32);
    const Reference reference(stored);
    for (const Components count : {Components(order), Components::variance(0.999)}) {
      const Model model = fit(with_two_threads(), stored, {.components = count});
      EXPECT_TRUE(reference.holds_for(model)) << trial;
      const Attempt& last = model.report().attempts.back();
      refined +=
          last.precision == ElementType::float32 && last.outcome == Outcome::small_values_refined
              ? 1
              : 0;
    }
  }
  EXPECT_GT(refined, 0);
}

TEST_P(Accuracy, ASampleOfTallDataShowsItsPrecisionBeforeAWholePass) {
  if (!on_cpu()) GTEST_SKIP() << "a GPU forms the product while the data arrives";
  const Table noise = gaussian(200'000, 48, 29);
  for (const auto& [decay, precision] :
       {std::pair(0.1, ElementType::float32), {2.5, ElementType::float64}}) {
    const std::vector<double> scales = power_law(48, decay);
    const Stored data(changed(noise, [&](double x, Index j) { return x * scales[j]; }),
                      ElementType::float32);
    for (const Index k : {20, 48}) {
      const Model model = fit(with_two_threads(), data, {.components = k});
      EXPECT_EQ(model.report().attempts.size(), 1) << model.report().reason;
      EXPECT_EQ(model.report().precision, precision) << model.report().reason;
      EXPECT_TRUE(Reference(data).holds_for(model));
    }
  }
}

TEST_P(Accuracy, LanczosMovesUpWhereRoundingKeepsItFromConverging) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Table data = product(gaussian(400, 150, seed), gaussian(150, 400, seed + 10));
    for (Index i = 0; i < 400; ++i)
      data(i, 0) = 1.7e9 + to_double(i) * 2e6 * to_double(1 + seed);  // times
    ContextOptions bounded = options();
    bounded.progress = [steps = 0](const Progress&) mutable { return ++steps < 5000; };
    const Model model =
        fit(context().with(bounded), data.view(), {.components = 20, .solver = Solver::lanczos});
    EXPECT_TRUE(Reference(data.view()).holds_for(model));
  }
}

TEST_P(Accuracy, BytesWhoseSmallValuesAreTheirRounding) {
  for (const Index rank : {9, 12}) {
    const Table data =
        changed(planted(140, 100, std::vector(rank, 4800 / std::sqrt(to_double(rank))), 26),
                [](double x, Index) { return std::clamp(std::round(128 + x / 1.5), 0.0, 255.0); });
    const Stored bytes(data, ElementType::uint8);
    check(bytes, {rank + 6});
    const Model model =
        fit(with_two_threads(), bytes, {.components = rank + 6, .solver = Solver::lanczos});
    EXPECT_EQ(
        has_outcome(model.report(), Outcome::rounding_too_coarse),
        GetParam() == "cpu" && make_host_backend(1)->capabilities().exact_bytes().has_value());
  }
}

TEST_P(Accuracy, ValuesJustTooSmallForFloat32AreMeasuredAgain) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(260, 150), {150, 260}}) {
    const Stored data(planted(rows, cols, power_law(149, 1.8), 27), ElementType::float32);
    check(data, {12});
    if (GetParam() != "cpu") continue;  // a GPU starts so small a fit in float64
    const Report report =
        fit(with_two_threads(), data, {.components = 12, .solver = Solver::lanczos}).report();
    EXPECT_TRUE(has_outcome(report, Outcome::values_refined)) << report.reason;
  }
}

TEST_P(Accuracy, AShareThatTakesManyMoreComponentsThanGuessed) {
  const Stored data(planted(900, 800, power_law(799, 0.35), 28), ElementType::float32);
  const Model model = fit(with_two_threads(), data, {.components = Components::variance(0.5)});
  EXPECT_TRUE(Reference(data, false).holds_for(model));
  EXPECT_EQ(model.n_components(), 113);  // the sum of i^-0.7 passes half its total there
  if (GetParam() == "gpu") return;       // whose rates are not known
  EXPECT_TRUE(has_outcome(model.report(), Outcome::more_components)) << model.report().reason;
}

}  // namespace
}  // namespace gpupca::test
