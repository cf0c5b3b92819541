#include <cmath>
#include <numbers>

#include "core/base/arithmetic.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

template <class M>
concept GivesAView = requires(M matrix) {
  std::forward<M>(matrix).view();
};
static_assert(GivesAView<const Matrix&> && !GivesAView<Matrix>);
static_assert(std::is_convertible_v<Matrix&, MatrixView> &&
              !std::is_convertible_v<Matrix, MatrixView>);

constexpr std::array kWhitenings = {Whitening::none, Whitening::pca, Whitening::zca};

class Models : public OnEveryTarget {};

Table sample_data() {
  const Table spread = planted(900, 41, power_law(41, 0.7, 60), 1);
  return tabulate(900, 41, [&](Index i, Index j) {
    return spread(i, j) * to_double(1 + j % 4) + to_double(j);
  });
}

Table covariance_of(MatrixView scores) {
  const Table z = table_of(scores);
  const Table sums = product(transposed(z), z);
  return tabulate(z.cols(), z.cols(),
                  [&](Index i, Index j) { return sums(i, j) / to_double(z.rows() - 1); });
}

TEST(AModel, TellsItsRankAndWhetherItSubtractsAMean) {
  const Table line = tabulate(9, 4, [](Index i, Index j) { return to_double(i * j + 1); });
  const Model centered = fit({}, line.view(), {.components = 3});
  const Model plain = fit({}, line.view(), {.components = 3, .center = false});
  EXPECT_EQ(centered.rank(), 1);
  EXPECT_EQ(plain.rank(), 2);
  EXPECT_TRUE(centered.subtracts_mean());
  EXPECT_FALSE(plain.subtracts_mean());
}

TEST(ReadAll, GivesEveryChunkWithinTheMemoryLimit) {
  const Table data = sample_data();
  const Matrix all = read_all(Context({.memory_limit = 300'000}), source_of(data.view()));
  EXPECT_EQ(largest_difference(all, data.view()), 0);
  EXPECT_THROW(read_all(Context({.memory_limit = 290'000}), source_of(data.view())), MemoryError);
}

TEST_P(Models, TransformCentersBeforeItMultiplies) {
  const Table noise = gaussian(500, 120, 2);
  for (const auto& [type, mean, spread] :
       {std::tuple(ElementType::float32, 1e4, 1.0), {ElementType::float64, 1e5, 1e-5}}) {
    const Stored data(
        tabulate(500, 120,
                 [&, m = mean, s = spread](Index i, Index j) { return m + s * noise(i, j); }),
        type);
    const Model model = fit(context(), data, {.components = 120});
    const Table expected =
        product(Reference(data).centered(), transposed(table_of(model.components())));
    const Matrix scores = model.transform(data);
    EXPECT_LT(largest_difference(scores, expected.view()),
              (type == ElementType::float32 ? 1e-5 : 1e-13) * spread);
    EXPECT_EQ(largest_difference(model.inverse_transform(scores), data), 0)
        << "the data's own spacing is coarser than the error";
  }
}

TEST_P(Models, WhiteningGivesUnitCovarianceAndIsUndone) {
  const Table data = sample_data();
  for (const bool standardize : {false, true}) {
    for (const Index k : {6, 41}) {
      const Model plain =
          fit(context(), data.view(), {.components = k, .standardize = standardize});
      const Table v = table_of(plain.components());
      for (const Whitening whiten : kWhitenings) {
        const Model model = fit(context(), data.view(),
                                {.components = k, .whiten = whiten, .standardize = standardize});
        const Matrix scores = model.transform(data.view());
        const Table variances = tabulate(
            k, k, [&](Index i, Index j) { return i == j ? plain.explained_variance()[i] : 0; });
        const Table expected = whiten == Whitening::none  ? variances
                               : whiten == Whitening::pca ? identity(k)
                                                          : product(transposed(v), v);
        EXPECT_LT(largest_difference(covariance_of(scores).view(), expected.view()), 1e-8);
        const Matrix rebuilt = plain.reconstruct(data.view());
        EXPECT_LT(largest_difference(model.inverse_transform(scores), rebuilt), 1e-11);
        EXPECT_EQ(largest_difference(model.reconstruct(data.view()), rebuilt), 0);
        EXPECT_EQ(largest_difference(rebuilt, data.view()) < 1e-11, k == 41);
      }
    }
  }
}

TEST_P(Models, ASingleRowWhitensAsItDoesInABatch) {
  const Stored data(pixels(300, 210, 3), ElementType::uint8);
  for (const Whitening whiten : kWhitenings) {
    const Model model = fit(context(), data, {.components = 50, .whiten = whiten});
    const Matrix all = model.transform(data);
    const Matrix one = model.transform(data.view().row_range(17, 1));
    EXPECT_LT(largest_difference(one, all.view().row_range(17, 1)), 1e-5 * largest_entry(all));
  }
}

TEST_P(Models, ComponentsBeyondTheRankWhitenToZero) {
  const Stored data(planted(50, 20, {3, 2, 1}, 4), ElementType::float64);
  const Model model = fit(context(), data, {.components = 8, .whiten = Whitening::pca});
  EXPECT_EQ(model.report().rank, 3);
  EXPECT_EQ(
      largest_entry(table_of(model.transform(gaussian(5, 20, 5).view())).view().col_range(3, 5)),
      0);
  EXPECT_LT(largest_difference(model.inverse_transform(model.transform(data)), data), 1e-14);
}

TEST_P(Models, ReadAndWriteEveryLayout) {
  const Table data = pixels(130, 70, 6);
  const Model model =
      fit(context(), Stored(data, ElementType::uint8), {.components = 9, .whiten = Whitening::pca});
  const Matrix scores = model.transform(data.view());
  const Matrix rebuilt = model.reconstruct(data.view());
  EXPECT_EQ(scores.type(), ElementType::float64);
  EXPECT_EQ(model.transform(Stored(data, ElementType::uint16)).type(), ElementType::float32);
  for (int in = 0; in < 6; ++in) {
    for (int out = 0; out < 6; ++out) {
      const ElementType type = (in + out) % 2 == 0 ? ElementType::float32 : ElementType::float64;
      const Stored input(data, in % 3 == 0 ? ElementType::float64 : ElementType::uint8,
                         static_cast<Layout>(in));
      const Stored narrow(Table(130, 9), type, static_cast<Layout>(out));
      const Stored wide(Table(130, 70), type, static_cast<Layout>(out));
      model.transform(input, narrow.view());
      EXPECT_LT(largest_difference(narrow, scores), 1e-5);
      model.inverse_transform(narrow, wide.view());
      EXPECT_LT(largest_difference(wide, rebuilt), 1e-3);
      model.reconstruct(input, wide.view());
      EXPECT_LT(largest_difference(wide, rebuilt), 1e-3);
    }
  }
}

TEST_P(Models, WorkPanelByPanelUnderAMemoryLimit) {
  const Table data = sample_data();
  ContextOptions limited = options();
  limited.memory_limit = 100'000;
  for (const Whitening whiten : kWhitenings) {
    const Model model = fit(context(), data.view(), {.components = 5, .whiten = whiten});
    Table scores(900, model.n_outputs());
    Table rebuilt(900, 41);
    const Model small = model.on(Context(limited));
    small.transform(data.view(), scores.mutable_view());
    small.inverse_transform(scores.view(), rebuilt.mutable_view());
    EXPECT_LT(largest_difference(rebuilt.view(), model.reconstruct(data.view())), 1e-11);
    EXPECT_NEAR(small.log_likelihood(data.view())[899], model.log_likelihood(data.view())[899],
                1e-10);
    EXPECT_THROW(static_cast<void>(small.reconstruct(data.view())), MemoryError);
  }
}

TEST_P(Models, FitTransformIsFitThenTransform) {
  const Stored data(pixels(200, 300, 7), ElementType::uint8);
  const FitOptions settings{.components = 11, .whiten = Whitening::pca};
  EXPECT_EQ(largest_difference(fit_transform(context(), data, settings).scores,
                               fit(context(), data, settings).transform(data)),
            0);
}

/// The log-density of N(0, covariance) at x, by Cholesky.
double gaussian_log_density(Table covariance, std::vector<double> x) {
  double sum = to_double(covariance.rows()) * std::log(2 * std::numbers::pi);
  for (Index i = 0; i < covariance.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      for (Index m = 0; m < j; ++m) covariance(i, j) -= covariance(i, m) * covariance(j, m);
      covariance(i, j) = i == j ? std::sqrt(covariance(i, i)) : covariance(i, j) / covariance(j, j);
      x[i] = i == j ? x[i] / covariance(i, i) : x[i] - covariance(i, j) * x[j];
    }
    sum += 2 * std::log(covariance(i, i)) + squared(x[i]);
  }
  return -sum / 2;
}

TEST_P(Models, ScoreSamplesByTheirDefinitions) {
  const Table data = sample_data();
  for (const bool standardize : {false, true}) {
    const Table x = Reference(data.view(), standardize).centered();
    for (const Index k : {0, 6, 41}) {
      const Model model =
          fit(context(), data.view(),
              {.components = k, .whiten = kWhitenings[k % 4], .standardize = standardize});
      const Table v = table_of(model.components());
      const Table scores = product(x, transposed(v));
      const Table near = product(scores, v);
      const double noise = model.noise_variance();
      Table covariance = product(
          tabulate(
              41, k,
              [&](Index j, Index i) { return v(i, j) * (model.explained_variance()[i] - noise); }),
          v);
      for (Index j = 0; j < 41; ++j) covariance(j, j) += noise;

      const std::vector<double> q = model.reconstruction_error(data.view());
      const std::vector<double> t2 = model.hotelling_t2(data.view());
      const std::vector<double> likelihood = model.log_likelihood(data.view());
      for (const Index i : {0, 450, 899}) {
        double expected_q = 0;
        double expected_t2 = 0;
        for (Index j = 0; j < 41; ++j) expected_q += squared(x(i, j) - near(i, j));
        for (Index j = 0; j < k; ++j)
          expected_t2 += squared(scores(i, j)) / model.explained_variance()[j];
        EXPECT_NEAR(q[i], expected_q, 1e-10);
        EXPECT_NEAR(t2[i], expected_t2, 1e-10);
        EXPECT_NEAR(likelihood[i], gaussian_log_density(covariance, x.row(i)), 1e-9);
      }
    }
  }
}

TEST_P(Models, TruncatingEqualsFittingFewerComponents) {
  const Table data = planted(60, 25, power_law(25, 1), 30);
  const Model many = fit(context(), data.view(), {.components = 12, .whiten = Whitening::pca});
  const Model few = fit(context(), data.view(), {.components = 4, .whiten = Whitening::pca});
  const Model cut = many.truncated(4);
  EXPECT_LT(largest_difference(cut.transform(data.view()), few.transform(data.view())), 1e-6);
  EXPECT_NEAR(cut.noise_variance() / few.noise_variance(), 1, 1e-9);
  EXPECT_EQ(cut.report().rank, 4);
  EXPECT_TRUE(throws<InputError>("13 of", [&] { static_cast<void>(many.truncated(13)); }));
}

TEST_P(Models, TakeNoRowsAndNoComponents) {
  const Table data = sample_data();
  const Model none = fit(context(), data.view(), {.components = 0, .whiten = Whitening::pca});
  const Matrix scores = none.transform(data.view());
  EXPECT_EQ(std::pair(scores.rows(), scores.cols()), (std::pair<Index, Index>(900, 0)));
  const MatrixView mean = strided(none.mean().data(), 900, 41, 0, 1);
  EXPECT_LT(largest_difference(none.inverse_transform(scores), mean), 1e-14);
  EXPECT_LT(largest_difference(none.reconstruct(data.view()), mean), 1e-14);
  const Model some = fit(context(), data.view(), {.components = 3});
  EXPECT_EQ(some.transform(data.view().row_range(0, 0)).cols(), 3);
  EXPECT_TRUE(some.log_likelihood(data.view().row_range(0, 0)).empty());
}

TEST_P(Models, ManyRowsGiveWhatFewDo) {
  for (const auto& [cols, k] : {std::pair<Index, Index>(3, 2), {70, 40}}) {
    Table data = pixels(9001, cols, 30);
    ContextOptions threaded = options();
    threaded.threads = 3;
    const Model model =
        fit(context().with(threaded), data.view(), {.components = k, .whiten = Whitening::pca});
    const Matrix scores = model.transform(data.view());
    const Matrix rebuilt = model.inverse_transform(scores);
    for (const Index first : {0, 2995, 8981}) {
      const MatrixView few = data.view().row_range(first, 20);
      EXPECT_LT(largest_difference(model.transform(few), scores.view().row_range(first, 20)),
                1e-12);
      EXPECT_LT(largest_difference(model.reconstruct(few), rebuilt.view().row_range(first, 20)),
                1e-10);
    }
    data(8000, 1) = NAN;
    EXPECT_TRUE(throws<InputError>("row 8000, column 1",
                                   [&] { static_cast<void>(model.transform(data.view())); }));
  }
}

RUN_ON_EVERY_TARGET(Models);

}  // namespace
}  // namespace gpupca::test
