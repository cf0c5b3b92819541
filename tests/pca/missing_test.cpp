// Missing values: dropped, imputed, and in new rows.

#include "tests/pca/accuracy_fixture.hpp"
#include "tests/support/gaps.hpp"
#include "tests/support/weights.hpp"

namespace gpupca::test {
namespace {

class Gaps : public Accuracy {};

TEST_P(Gaps, AreAnErrorThatNamesTheOptions) {
  const Table data = with_gaps(gaussian(9, 30, 1));
  EXPECT_TRUE(throws<MissingValueError>("Missing::impute or Missing::drop",
                                        [&] { fit(context(), data.view()); }));
  const Model model = fit(context(), data.view().row_range(0, 1).transposed());
  const std::array<double, 1> gap = {NAN};
  EXPECT_THROW(static_cast<void>(model.transform(row_major(gap.data(), 1, 1))), MissingValueError);
}

TEST_P(Gaps, WithoutAnyTheFitIsThePlainOne) {
  const Stored data(pixels(90, 40, 2), ElementType::float32);
  const Model plain = fit(context(), data, {.components = 4});
  for (const Missing missing : {Missing::drop, Missing::impute}) {
    const Model model = fit(context(), data, {.components = 4, .missing = missing});
    EXPECT_EQ(largest_difference(model.transform(data), plain.transform(data)), 0);
    EXPECT_EQ(model.parts().missing, missing);
  }
}

TEST_P(Gaps, DroppingFitsTheCompleteRows) {
  const Table complete = noisy_rank_3(4000, 20, 0.1);
  const Table data = tabulate(
      4000, 20, [&](Index i, Index j) { return i % 2 == 1 && j == i % 20 ? NAN : complete(i, j); });
  const Table kept = tabulate(2000, 20, [&](Index i, Index j) { return complete(2 * i, j); });
  const std::vector<double> weights = small_integers(4000);
  const std::vector<double> kept_weights =
      tabulate(1, 2000, [&](Index, Index i) { return weights[2 * i]; }).row(0);
  ContextOptions limited = options();
  limited.memory_limit = 400'000;
  const Model streamed = fit(context().with(limited), source_of(data.view()),
                             {.components = 3, .missing = Missing::drop});
  EXPECT_TRUE(Reference(kept.view()).holds_for(streamed));
  EXPECT_EQ(streamed.report().gaps.dropped_rows, 2000);
  EXPECT_TRUE(
      Reference(repeated_rows(kept.view(), kept_weights))
          .holds_for(fit_in_place(data.view(), {.weights = weights, .missing = Missing::drop})));
}

TEST_P(Gaps, LowRankDataIsRecovered) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(120, 30), {40, 90}}) {
    const Table complete = noisy_rank_3(rows, cols, 0);
    for (const ElementType type : kReals) {
      const Stored data(with_gaps(complete), type, rows > cols ? Layout::rows : Layout::columns);
      const Model model = fit_in_place(
          data, {.components = 3, .standardize = rows > cols, .missing = Missing::impute});
      EXPECT_TRUE(model.report().gaps.converged);
      EXPECT_LT(largest_difference(model.impute(data), complete.view()),
                type == ElementType::float32 ? 2e-4 : 1e-9);
    }
  }
}

// At the iteration's fixed point, the model is that of the data which it fills in.
TEST_P(Gaps, TheModelIsThatOfTheFilledData) {
  const Table complete = noisy_rank_3(150, 24, 0.3);
  const Table data = with_gaps(complete, 50);
  for (const bool center : {true, false}) {
    const Model model = fit(context(), data.view(),
                            {.components = 4, .center = center, .missing = Missing::impute});
    const Matrix filled = model.impute(data.view());
    const Model again = fit(context(), filled, {.components = 4, .center = center});
    for (Index i = 0; i < 4; ++i)
      EXPECT_NEAR(model.singular_values()[i] / again.singular_values()[i], 1, 1e-3);
    double squares = 0;
    for (Index i = 0; i < 150; ++i) {
      for (Index j = 0; j < 24; ++j) {
        squares += squared(filled(i, j) - complete(i, j));
        EXPECT_TRUE(std::isnan(data(i, j)) || filled(i, j) == data(i, j));
      }
    }
    EXPECT_LT(std::sqrt(squares / to_double(model.report().gaps.filled_cells)), 0.38);
    EXPECT_EQ(largest_difference(model.transform(data.view()), model.transform(filled)), 0);
    EXPECT_EQ(model.reconstruction_error(data.view()), model.reconstruction_error(filled));
  }
}

TEST_P(Gaps, WithoutACountTheErrorIsNearThatOfTheTrueRank) {
  const Table complete = noisy_rank_3(150, 24, 0.3);
  const Table data = with_gaps(complete, 50);
  const auto error = [&](Components k) {
    const Matrix filled = fit(context(), data.view(), {.components = k, .missing = Missing::impute})
                              .impute(data.view());
    return column_norms(tabulate(3600, 1, [&](Index at, Index) {
      return filled(at / 24, at % 24) - complete(at / 24, at % 24);
    }))[0];
  };
  for (const Components k : {Components::all(), Components(24), Components::variance(0.99)})
    EXPECT_LT(error(k), 1.05 * error(3));
}

// Over half of the spectrum is signal here, so its median says nothing about the noise.
TEST_P(Gaps, WithoutACountATwinColumnIsStillFound) {
  const Table draws = gaussian(300, 8, 3);
  const Table data = tabulate(300, 8, [&](Index i, Index j) {
    return j == 0 && i % 10 == 0 ? NAN : j < 5 ? draws(i, j) : draws(i, j - 5) + 0.05 * draws(i, j);
  });
  for (const Missing missing : {Missing::impute, Missing::drop}) {
    const Matrix filled = fit(context(), data.view(), {.missing = missing}).impute(data.view());
    for (Index i = 0; i < 300; i += 10) EXPECT_NEAR(filled(i, 0), draws(i, 0), 0.25);
  }
}

TEST_P(Gaps, RowsWithoutAnyValueDoNotCount) {
  const Table complete = noisy_rank_3(40, 6, 0.3);
  const Table data =
      tabulate(80, 6, [&](Index i, Index j) { return i < 40 ? complete(i, j) : NAN; });
  const Model model = fit(context(), data.view(), {.components = 2, .missing = Missing::impute});
  EXPECT_TRUE(Reference(complete.view()).holds_for(model));
  EXPECT_EQ(model.report().gaps.dropped_rows, 40);
}

TEST_P(Gaps, IntegerWeightsAreRepeatedRows) {
  const Table data = with_gaps(noisy_rank_3(60, 12, 0.3));
  const std::vector<double> weights = small_integers(60);
  const Model weighted = fit(context(), data.view(),
                             {.components = 3, .weights = weights, .missing = Missing::impute});
  const Model repeated = fit(context(), repeated_rows(data.view(), weights),
                             {.components = 3, .missing = Missing::impute});
  EXPECT_LT(largest_difference(weighted.impute(data.view()), repeated.impute(data.view())), 0.01);
}

// The eigenvalues of A' A are 16 and 4, so the noise is 4 * 5 * 2 / 2 / 3 = 20 / 3, and the factor
// 7 / 12. With v = (1, 1) / sqrt(2), the gap x of (3, x) solves x = 7 / 24 (3 + x).
TEST_P(Gaps, ANewRowGetsItsExpectedValue) {
  const std::array<double, 10> entries = {2, 2, -2, -2, 1, -1, -1, 1, 0, 0};
  const Model model = fit(context(), row_major(entries.data(), 5, 2), {.components = 1});
  const std::array<double, 4> rows = {3, NAN, NAN, NAN};
  const std::array<double, 4> expected = {3, 21.0 / 17, 0, 0};
  EXPECT_LT(largest_difference(model.impute(row_major(rows.data(), 2, 2)),
                               row_major(expected.data(), 2, 2)),
            1e-14);
}

TEST_P(Gaps, DegenerateDataIsFilledWithMeans) {
  const std::array<float, 6> entries = {5, 1, NAN, 1, 5, NAN};
  const std::array<float, 6> expected = {5, 1, 5, 1, 5, 1};
  const MatrixView data = row_major(entries.data(), 3, 2);
  for (const Index k : {0, 1, 2}) {
    const Model model =
        fit(context(), data, {.components = k, .standardize = true, .missing = Missing::impute});
    EXPECT_EQ(largest_difference(model.impute(data), row_major(expected.data(), 3, 2)), 0);
  }
}

TEST_P(Gaps, HopelessDataIsRefused) {
  const auto refuses = [&](const char* words, Missing missing, const std::vector<double>& entries) {
    return throws<InputError>(
        words, [&] { fit(context(), row_major(entries.data(), 3, 2), {.missing = missing}); });
  };
  EXPECT_TRUE(refuses("column 1 (counting from 0) has no value", Missing::impute,
                      {1, NAN, 2, NAN, 3, NAN}));
  EXPECT_TRUE(refuses("infinity at row 2, column 0", Missing::impute, {1, NAN, 2, 1, HUGE_VAL, 5}));
  EXPECT_TRUE(refuses("infinity at row 2, column 0", Missing::drop, {1, NAN, 2, 1, HUGE_VAL, 5}));
  EXPECT_TRUE(refuses("2 of the 3 rows", Missing::drop, {1, NAN, 2, NAN, 3, 4}));
  const Table data = gaussian(3, 2, 1);
  EXPECT_TRUE(throws<InputError>("no missing values", [&] {
    fit_many(context(), std::vector(2, data.view()), {.missing = Missing::drop});
  }));
}

RUN_ON_EVERY_TARGET(Gaps);

}  // namespace
}  // namespace gpupca::test
