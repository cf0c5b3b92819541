// What fit offers besides accuracy: choices of k, reports, repeatability, threads and cancelling.

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <future>
#include <numeric>
#include <set>

#include "core/base/arithmetic.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

constexpr std::array kNamedSolvers = {Solver::covariance, Solver::gram, Solver::lanczos,
                                      Solver::svd, Solver::randomized};

class Fit : public OnEveryTarget {};

TEST_P(Fit, GivesAKnownAnswer) {
  // Points along (3, 4) / 5 at -5 and 5, and along (4, -3) / 5 at -1 and 1, about (10, 20).
  const std::vector<double> points = {7, 16, 13, 24, 10.8, 19.4, 9.2, 20.6};
  const Model model = fit(context(), row_major(points.data(), 4, 2));
  const std::vector<double> components = {0.6, 0.8, 0.8, -0.6};
  EXPECT_LT(largest_difference(model.components(), row_major(components.data(), 2, 2)), 1e-14);
  EXPECT_NEAR(model.mean()[1], 20, 1e-14);
  EXPECT_NEAR(model.explained_variance()[0], 50.0 / 3, 1e-13);
  EXPECT_NEAR(model.explained_variance_ratio()[1], 2.0 / 52, 1e-14);
  EXPECT_EQ(model.noise_variance(), 0);
}

TEST_P(Fit, KeepsTheFewestComponentsThatPassAShare) {
  const Stored data(planted(420, 380, power_law(380, 0.7), 1), ElementType::float32);
  const Reference reference(data);
  const std::vector<double>& s = reference.values();
  const double total = std::inner_product(s.begin(), s.end(), s.begin(), 0.0);
  for (const double share : {0.1, 0.8, 0.95, 0.999}) {
    Index expected = 0;
    for (double sum = 0; sum <= share * total; ++expected) sum += squared(s[expected]);
    for (const Solver solver : kNamedSolvers) {
      const Model model =
          fit(context(), data, {.components = Components::variance(share), .solver = solver});
      EXPECT_EQ(model.n_components(), expected) << share << " " << name_of(solver);
      EXPECT_TRUE(reference.holds_for(model));
    }
  }
}

TEST_P(Fit, MinkasRuleFindsPlantedDimensions) {
  for (const Index planted_rank : {1, 6}) {
    const Table signal = planted(300, 30, power_law(planted_rank, 0.3, 200), 2);
    const Table noise = gaussian(300, 30, 3);
    const Table data =
        tabulate(300, 30, [&](Index i, Index j) { return signal(i, j) + noise(i, j); });
    for (const Solver solver : kNamedSolvers) {
      EXPECT_EQ(fit(context(), data.view(), {.components = Components::mle(), .solver = solver})
                    .n_components(),
                planted_rank);
    }
    EXPECT_EQ(fit(context(), signal.view(), {.components = Components::mle()}).n_components(),
              planted_rank);
  }
}

TEST_P(Fit, NoiseVarianceIsTheMeanOfWhatIsLeftOutEvenIfThatIsTiny) {
  for (const double noise : {0.3, 1e-2, 1e-4}) {
    std::vector<double> spectrum(150, noise);
    std::fill_n(spectrum.begin(), 4, 1);
    const Stored data(planted(200, 150, spectrum, 4), ElementType::float32);
    const double expected = squared(noise) / 199;
    EXPECT_NEAR(fit(context(), data, {.components = 4}).noise_variance(), expected,
                1e-4 * expected);
  }
}

TEST_P(Fit, ReportsWhatItDid) {
  const Stored data(pixels(300, 200, 5), ElementType::uint8);
  for (const Solver solver : kNamedSolvers) {
    const Report report = fit(context(), data, {.components = 9, .solver = solver}).report();
    EXPECT_EQ(report.backend, options().backend);
    EXPECT_EQ(report.solver, solver);
    EXPECT_EQ(report.rank, 9);
    EXPECT_TRUE(report.solver_was_named);
    EXPECT_EQ(report.backend_choice, BackendChoice::requested);
    ASSERT_EQ(report.attempts.size(), 1);
    const Attempt& attempt = report.attempts[0];
    EXPECT_EQ(std::tie(attempt.solver, attempt.precision), std::tie(solver, report.precision));
    EXPECT_EQ(attempt.order, attempt.gram_side ? 300 : 200);
    EXPECT_EQ(attempt.block > 0, report.products > 0 && solver != Solver::randomized);
    std::set<std::string> stages;
    for (const StageTime& stage : report.stages) stages.insert(stage.name);
    EXPECT_TRUE(stages.contains("eigensolve"));
    EXPECT_EQ(stages.size(), report.stages.size());
  }
}

TEST_P(Fit, ToleranceTradesProductsForResidual) {
  const Table data = planted(700, 600, power_law(500, 0.2), 6);
  const auto report_at = [&](double tolerance) {
    Report report = fit(context(), data.view(),
                        {.components = 4, .solver = Solver::lanczos, .tolerance = tolerance})
                        .report();
    EXPECT_LE(report.max_residual, tolerance);
    return report;
  };
  EXPECT_LT(report_at(1e-2).products, report_at(1e-12).products);
}

TEST_P(Fit, RepeatsBitForBitAndLeavesItsInputAlone) {
  for (const ElementType type : {ElementType::uint8, ElementType::float32}) {
    const Stored data(pixels(500, 330, 7), type, Layout::padded_rows);
    const Matrix before(data.memory(), type);
    for (const Solver solver : kNamedSolvers) {
      const FitOptions settings{.components = 12, .solver = solver};
      EXPECT_EQ(largest_difference(fit(context(), data, settings).components(),
                                   fit(context(), data, settings).components()),
                0);
    }
    EXPECT_EQ(std::memcmp(before.view().data, data.memory().data,
                          before.rows() * before.cols() * size_of(type)),
              0);
  }
}

TEST_P(Fit, SignsDoNotDependOnTheSolverForMirroredData) {
  const Table half = planted(150, 40, power_law(40, 1), 8);
  const Stored data(
      tabulate(150, 80, [&](Index i, Index j) { return j < 40 ? half(i, j) : -half(i, 79 - j); }),
      ElementType::float32);
  const Model first = fit(Context({.backend = BackendKind::cpu}), data, {.components = 6});
  for (const Solver solver : kNamedSolvers) {
    EXPECT_LT(
        largest_difference(fit(context(), data, {.components = 6, .solver = solver}).components(),
                           first.components()),
        1e-3);
  }
}

TEST_P(Fit, StopsAtAnyStepWhenTheCallbackSaysSoAndTheContextLivesOn) {
  const Stored data(pixels(300, 260, 9), ElementType::uint8);
  int remaining = 0;
  ContextOptions settings = options();
  settings.progress = [&](const Progress& progress) {
    EXPECT_TRUE(!progress.stage.empty() && progress.fraction >= 0 && progress.fraction <= 1);
    return remaining-- != 0;
  };
  const Context watched(settings);
  for (const Solver solver : kNamedSolvers) {
    remaining = -1;
    static_cast<void>(fit(watched, data, {.components = 5, .solver = solver}));
    const int calls = -1 - remaining;
    EXPECT_GE(calls, 4);
    for (int stop = 0; stop < calls; ++stop) {
      remaining = stop;
      EXPECT_THROW(fit(watched, data, {.components = 5, .solver = solver}), Cancelled);
    }
  }
  remaining = -1;
  const Model model = fit(watched, data, {.components = 5});
  remaining = 0;
  EXPECT_EQ(model.transform(data).rows(), 300) << "a model does not keep the callback";
  EXPECT_THROW(static_cast<void>(model.on(watched).transform(data)), Cancelled);
}

TEST_P(Fit, ContextsAndModelsWorkFromManyThreadsAtOnce) {
  const Stored data(pixels(400, 300, 10), ElementType::float32);
  const Context shared = context();
  const Model model = fit(shared, data, {.components = 40});
  const Matrix scores = model.transform(data);
  std::vector<std::future<double>> differences;
  differences.reserve(6);
  for (int thread = 0; thread < 6; ++thread) {
    differences.push_back(std::async(std::launch::async, [&, thread] {
      ContextOptions own = options();
      own.threads = 1 + thread / 2;
      const Model again = fit(thread % 2 == 0 ? Context(own) : shared, data, {.components = 40});
      EXPECT_NEAR(again.singular_values()[39], model.singular_values()[39],
                  1e-4 * model.singular_values()[39]);
      return largest_difference(model.transform(data), scores);
    }));
  }
  for (auto& difference : differences) EXPECT_EQ(difference.get(), 0);
}

TEST_P(Fit, TruncatedSvdIsTheBestApproximationWithoutCentering) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(210, 90), {90, 210}}) {
    for (const ElementType type :
         {ElementType::uint8, ElementType::float32, ElementType::float64}) {
      const Table data = pixels(rows, cols, 11);
      const std::vector<double> s = singular_values(data);
      const bool single = type != ElementType::float64;
      for (const Solver solver : kNamedSolvers) {
        const TruncatedSvd svd =
            truncated_svd(context(), Stored(data, type), {.components = 7, .solver = solver});
        const Table u = table_of(svd.u);
        const Table vt = table_of(svd.vt);
        const double precision = single ? 1e-4 : 1e-9;
        EXPECT_LT(largest_difference(product(transposed(u), u).view(), identity(7).view()),
                  precision);
        EXPECT_LT(largest_difference(product(vt, transposed(vt)).view(), identity(7).view()),
                  precision);
        for (Index i = 0; i < 7; ++i) EXPECT_NEAR(svd.s[i], s[i], precision * s[i]);
        const Table low =
            product(tabulate(rows, 7, [&](Index i, Index j) { return u(i, j) * svd.s[j]; }), vt);
        const Table rest =
            tabulate(rows, cols, [&](Index i, Index j) { return data(i, j) - low(i, j); });
        EXPECT_NEAR(singular_values(rest)[0], s[7], 10 * precision * s[7]);
      }
    }
  }
}

TEST_P(Fit, TruncatedSvdCompletesBothSidesBeyondTheRank) {
  const Table data = tabulate(6, 4, [](Index i, Index j) { return to_double((i + 1) * (j + 1)); });
  const TruncatedSvd svd = truncated_svd(context(), data.view());
  EXPECT_EQ(svd.report.rank, 1);
  EXPECT_NEAR(svd.s[0], std::sqrt(91.0 * 30), 1e-12);
  EXPECT_EQ(svd.s[3], 0);
  const Table u = table_of(svd.u);
  EXPECT_LT(largest_difference(product(transposed(u), u).view(), identity(4).view()), 1e-14);
  EXPECT_NEAR(truncated_svd(context(), data.view().row_range(0, 1)).s[0], std::sqrt(30.0), 1e-14);
}

TEST_P(Fit, StandardizingLeavesOutAColumnThatVariesOnlyByRounding) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(60, 5), {8, 30}}) {
    Table data = gaussian(rows, cols, 31);
    for (Index i = 0; i < rows; ++i) data(i, 2) = 0;
    const FitOptions settings{.components = 4, .standardize = true};
    const Model expected = fit(context(), data.view(), settings);
    for (const double size : {1.0, 0x1p80}) {
      for (Index i = 0; i < rows; ++i) data(i, 2) = size * (i % 2 == 0 ? 0.3 : 0.1 + 0.2);
      Accumulator sums(context().with({.backend = options().backend, .memory_limit = 1 << 17}));
      for (int copy = 0; copy < 100; ++copy) sums.add(data.view());
      for (const Model& model : {fit(context(), data.view(), settings), sums.finish(settings)}) {
        EXPECT_EQ(model.parts().scale[2], 1);
        EXPECT_LT(largest_difference(model.components(), expected.components()), 1e-9);
      }
    }
  }
}

TEST_P(Fit, TheIntrinsicCountOfStandardizedDataDoesNotDependOnUnits) {
  Table data = gaussian(800, 5, 32);
  const FitOptions settings{.components = Components::intrinsic(), .standardize = true};
  EXPECT_EQ(fit(context(), data.view(), settings).n_components(), 5);
  for (Index i = 0; i < 800; ++i) data(i, 1) *= 1e5;
  EXPECT_EQ(fit(context(), data.view(), settings).n_components(), 5);
  EXPECT_EQ(fit(context(), data.view(), {.components = settings.components}).n_components(), 1);
}

RUN_ON_EVERY_TARGET(Fit);

TEST(Process, KeepsItsThreadSettingAndPrintsNothing) {
  const int before = omp_get_max_threads();
  const Stored data(pixels(700, 650, 12), ElementType::float32);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_EQ(fit(Context({.threads = before + 3}), data).n_components(), 650);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(omp_get_max_threads(), before);
}

TEST(Process, FitsInAForkedChild) {
  const Stored data(pixels(500, 400, 13), ElementType::uint8);
  const Context context({.threads = 2});
  const double expected = fit(context, data, {.components = 5}).singular_values()[4];
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(fit(context, data, {.components = 5}).singular_values()[4] == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Process, FitsInsideTheCallersParallelRegion) {
  const Stored data(pixels(500, 400, 14), ElementType::uint8);
  const Reference reference(data);
  std::vector<std::optional<Model>> models(2);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; ++i) models[i] = fit(Context({.threads = 3}), data, {.components = 5});
  for (const auto& model : models) EXPECT_TRUE(reference.holds_for(*model));
}

}  // namespace
}  // namespace gpupca::test
