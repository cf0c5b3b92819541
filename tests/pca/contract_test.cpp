// Every solver against the accuracy contract.

#include <numeric>
#include "core/base/random.hpp"

#include "tests/pca/accuracy_fixture.hpp"
#include "tests/support/weights.hpp"

namespace gpupca::test {
namespace {

TEST_P(Accuracy, EveryTypeAndLayout) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(151, 67), {59, 173}}) {
    for (const ElementType type : {ElementType::uint8, ElementType::uint16, ElementType::int32,
                                   ElementType::float32, ElementType::float64}) {
      const Table data = pixels(rows, cols, 1, type == ElementType::uint8 ? 255 : 60000);
      for (const Layout layout : {Layout::rows, Layout::columns, Layout::padded_rows,
                                  Layout::padded_columns, Layout::scattered, Layout::reversed}) {
        check(Stored(data, type, layout), {5});
      }
    }
  }
}

TEST_P(Accuracy, RandomShapesAndSpectra) {
  const char* more = std::getenv("GPUPCA_TRIALS");
  std::vector<int> trials(more != nullptr ? std::atoi(more) : 30);
  std::iota(trials.begin(), trials.end(), 0);
  trials.push_back(313);  // square data, in which weights of 0 leave several null components
  for (const int trial : trials) {
    SCOPED_TRACE(trial);
    Random random(trial);
    const auto up_to = [&](Index most) {
      return 1 + static_cast<Index>(to_double(most) * (random.next() + 1) / 2);
    };
    const Index rows = 1 + up_to(trial % 3 == 0 ? 12 : 250);
    const bool is_square = trial % 8 == 1;  // with all components, so that the last is null
    const Index cols = is_square ? rows : up_to(trial % 5 == 0 ? 12 : 250);
    const Index most = std::min(rows - 1, cols);
    const Index rank = trial % 4 == 0 ? up_to(most) : most;
    const double decay = std::array{0.0, 0.1, 0.6, 1.0, 2.0, 6.0}[up_to(6) - 1];
    const double size = std::pow(10, 6 * random.next());
    const double offset = size * std::pow(10, 2 * random.next() - 1);
    const Table centered = planted(rows, cols, power_law(rank, decay, size), trial);
    const ElementType type = up_to(3) == 1 ? ElementType::uint8 : kReals[up_to(2) - 1];
    const double per_level = largest_entry(centered.view()) / 127;
    const Table data = changed(centered, [&](double x, Index j) {
      if (type != ElementType::uint8) return x + offset;
      return j % 9 == 8 ? (x > 60 * per_level ? 1 : 0) : std::round(128 + x / per_level);
    });
    const auto layout = static_cast<Layout>(up_to(6) - 1);
    const Stored stored(data, type, layout);
    const Index k = is_square ? rows : up_to(up_to(std::min(rows, cols)));
    const bool standardize = up_to(4) == 1;
    check(stored, {k}, standardize);

    std::vector<double> weights(rows);
    for (Index i = 0; i < rows; ++i)
      weights[i] = to_double(up_to(3) - (i % 2 == 0 && i > 1 ? 1 : 0));
    const Stored repeated = repeated_rows(stored, weights);
    const FitOptions weighted{.components = std::min(k, repeated.view().rows),
                              .solver = kSolvers.at(trial % kSolvers.size()),
                              .standardize = standardize,
                              .weights = weights};
    EXPECT_TRUE(Reference(repeated, standardize).holds_for(fit(context(), stored, weighted)))
        << "weighted";

    const ElementType narrow =
        std::array{ElementType::int8, ElementType::int16, ElementType::float16,
                   ElementType::bfloat16}[up_to(4) - 1];
    const Stored levels(changed(centered, [&](double x, Index) { return x / per_level; }), narrow,
                        layout);
    EXPECT_TRUE(Reference(levels).holds_for(fit(context(), levels, {.components = k})))
        << name_of(narrow);
  }
}

TEST_P(Accuracy, TinyShapesWithEveryCount) {
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>(2, 1), {2, 2}, {2, 9}, {3, 2}, {9, 9}, {17, 1}}) {
    check_both_precisions(gaussian(rows, cols, 2), {0, 1, std::min(rows, cols)});
  }
}

TEST_P(Accuracy, AllComponents) {
  check_both_precisions(planted(120, 75, power_law(75, 1), 3), {75});
  check_both_precisions(planted(75, 120, power_law(74, 1), 3), {74, 75});
  check(Stored(pixels(60, 300, 3), ElementType::uint8), {60});
}

TEST_P(Accuracy, FaceLikeBytesAndTheSameAsFloats) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(700, 401), {230, 1100}}) {
    const Table data = pixels(rows, cols, 4);
    check(Stored(data, ElementType::uint8), {40});
    check(Stored(data, ElementType::uint8, Layout::columns), {7}, true);
    check_both_precisions(data, {20});
  }
}

TEST_P(Accuracy, MeanThatDwarfsTheSpread) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(400, 130), {90, 700}}) {
    const Table noise = gaussian(rows, cols, 5);
    check(Stored(changed(noise, [](double x, Index) { return 1e4 + x; }), ElementType::float32),
          {6});
    check(Stored(changed(noise, [](double x, Index) { return 1e5 + 1e-5 * x; }),
                 ElementType::float64),
          {6});
    check(Stored(changed(noise, [](double x, Index) { return x > 3 ? 254 : 255; }),
                 ElementType::uint8),
          {6});
  }
}

TEST_P(Accuracy, FirstRowFarFromTheOthers) {
  Table data = gaussian(30000, 4, 6);
  data(0, 1) = 1e9;
  check_both_precisions(data, {3});
  check(Stored(data, ElementType::float64), {4}, true);
}

TEST_P(Accuracy, ColumnsOfVeryDifferentScales) {
  const Table data = changed(
      gaussian(300, 90, 7), [](double x, Index j) { return x * std::pow(1e6, to_double(j) / 89); });
  check_both_precisions(data, {10, 60, 90});
  check_both_precisions(transposed(data), {60});
  check(Stored(data, ElementType::float32), {10}, true);
}

TEST_P(Accuracy, OneDominantColumn) {
  for (const double factor : {12.0, 25.0, 300.0, 1e5}) {
    check_both_precisions(
        changed(gaussian(350, 200, 8), [&](double x, Index j) { return j == 7 ? factor * x : x; }),
        {8});
  }
  check(Stored(changed(gaussian(500, 600, 8),
                       [](double x, Index j) {
                         return j == 7 ? (x > 0 ? 200 : 0) : std::round(100 + 3 * x);
                       }),
               ElementType::uint8),
        {8});
}

// The worst case for a float32 square: the small value is a difference of large entries.
TEST_P(Accuracy, NearlyEqualColumnsOnBothSidesOfThePrecisionLimit) {
  for (const double ratio : {6.0, 10.0, 14.0, 20.0, 30.0, 100.0}) {
    const Table noise = gaussian(16000, 70, 9);
    const Table data = tabulate(16000, 70, [&](Index i, Index j) {
      return j < 2 ? noise(i, 0) + (j == 0 ? 1 : -1) * noise(i, 1) / ratio : 1e-3 * noise(i, j);
    });
    const Stored stored(data, ElementType::float32);
    EXPECT_TRUE(Reference(stored).holds_for(
        fit(context(), stored, {.components = 2, .solver = Solver::covariance})));
  }
}

TEST_P(Accuracy, SpectrumOverFourteenDecades) {
  const auto spectrum =
      tabulate(1, 60, [](Index, Index i) { return std::pow(1e-14, to_double(i) / 59); }).row(0);
  check_both_precisions(planted(140, 61, spectrum, 10), {12, 25, 61});
  check_both_precisions(planted(61, 140, spectrum, 10), {12, 25, 61});
}

TEST_P(Accuracy, ConstantAndDuplicateColumns) {
  const Table noise = gaussian(150, 20, 11);
  const Table data = tabulate(
      150, 60, [&](Index i, Index j) { return j % 3 == 0 ? 0.1 * to_double(j) : noise(i, j / 3); });
  check_both_precisions(data, {10, 25, 60});
  check(Stored(data, ElementType::float32), {25}, true);
  for (const ElementType type : kReals)
    EXPECT_EQ(fit(context(), Stored(data, type)).report().rank, 20);
}

TEST_P(Accuracy, RankOneAndEqualRows) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(200, 130), {40, 300}}) {
    const Table line = tabulate(
        rows, cols, [](Index i, Index j) { return to_double(i % 11) * to_double(j % 13); });
    const Table same = tabulate(rows, cols, [](Index, Index j) { return to_double(j % 200); });
    for (const ElementType type :
         {ElementType::uint8, ElementType::float32, ElementType::float64}) {
      check(Stored(line, type), {1, 12});
      check(Stored(same, type), {3});
      EXPECT_EQ(fit(context(), Stored(line, type), {.components = 12}).report().rank, 1);
      EXPECT_EQ(fit(context(), Stored(same, type), {.components = 3}).report().rank, 0);
    }
  }
}

TEST_P(Accuracy, FlatSpectra) {
  check_both_precisions(gaussian(600, 450, 12), {1, 10});
  check_both_precisions(planted(300, 200, std::vector<double>(200, 1), 12), {20});
}

TEST_P(Accuracy, EigenvalueRepeatedMoreOftenThanTheBlock) {
  for (const double blur : {0.0, 1e-7, 1e-4}) {
    std::vector<double> spectrum = power_law(420, 0.3);
    for (Index i = 0; i < 37; ++i) spectrum[i] = 1.2 * (1 - blur * to_double(i) / 37);
    check_both_precisions(planted(440, 420, spectrum, 13), {45});
  }
}

TEST_P(Accuracy, EigenvalueJustAboveALargeCluster) {
  std::vector<double> spectrum = power_law(400, 0.3);
  std::fill_n(spectrum.begin(), 100, 1);
  spectrum[0] = 1.0005;
  check_both_precisions(planted(420, 400, spectrum, 14), {1, 2});
}

TEST_P(Accuracy, VeryLargeAndVerySmallValues) {
  const Table data = planted(130, 100, power_law(100, 0.6), 15);
  for (const double size : {1e-17, 1e19})
    check(Stored(changed(data, [&](double x, Index) { return size * x; }), ElementType::float32),
          {5});
  for (const double size : {1e-65, 1e70})
    check(Stored(changed(data, [&](double x, Index) { return size * x; }), ElementType::float64),
          {5});
  check(Stored(changed(data, [](double x, Index j) { return x * (j % 2 == 0 ? 1e-36 : 1e36); }),
               ElementType::float32),
        {5}, true);
}

TEST_P(Accuracy, VeryWideDataNeedsNoSquareOfItsWidth) {
  const Table left = gaussian(100, 12, 16);
  const Table right = gaussian(12, 200'000, 17);
  const Stored data(product(left, right), ElementType::float32);
  const Model model = fit(context(), data, {.components = 5});
  EXPECT_TRUE(Reference(data).holds_for(model));
  if (on_cpu()) {
    EXPECT_LT(model.report().peak_bytes, 100 * 200'000 * 4 / 3);
  }
}

TEST_P(Accuracy, ManyRowsOfBytesAtTheEndsOfTheirRange) {
  const Table noise = gaussian(200'000, 9, 18);
  const Table data = changed(noise, [](double x, Index j) {
    return std::abs((j < 6 ? 255 : 0) - std::floor(std::abs(x) * to_double(1 + j) / 3));
  });
  for (const Table& transposed : {data, transposed(data)}) {
    const Stored stored(transposed, ElementType::uint8);
    const Model model =
        fit(context(), stored,
            {.components = 8, .solver = transposed.rows() > 9 ? Solver::covariance : Solver::gram});
    EXPECT_TRUE(Reference(stored).holds_for(model));
  }
}

TEST_P(Accuracy, UnderATightMemoryLimit) {
  for (const ElementType type : {ElementType::uint8, ElementType::float32}) {
    const Stored data(pixels(3000, 700, 19), type);
    const Reference reference(data);
    for (const Index limit : {Index{3} << 20, Index{9} << 20}) {
      ContextOptions limited = options();
      limited.memory_limit = limit;
      const Context small(limited);
      EXPECT_TRUE(
          reference.holds_for(within(limit, [&] { return fit(small, data, {.components = 3}); })));
    }
  }
}

TEST_P(Accuracy, TheNullComponentBesideNearlyEqualValues) {
  for (const double step : {1e-3, 2e-5, 1e-7}) {
    std::vector<double> spectrum(45);
    for (Index i = 0; i < 45; ++i) spectrum[i] = 1 - step * to_double(i);
    check(planted(46, 113, spectrum, 23).view(), {46});
  }
}

TEST_P(Accuracy, StandardizedBytesWithRarelyLitColumns) {
  Table data = pixels(310, 200, 25);
  for (Index j = 0; j < 200; j += 20) {
    for (Index i = 0; i < 310; ++i) data(i, j) = i == j ? 1 : 0;
  }
  check(Stored(data, ElementType::uint8), {12}, true);
  check(Stored(data, ElementType::uint8, Layout::columns), {12}, true);
}

TEST_P(Accuracy, TheNullComponentBesideAStep) {
  for (const double drop : {0.07, 8e-3, 1e-5}) {
    std::vector<double> spectrum(59, drop);
    std::fill_n(spectrum.begin(), 25, 1.0);
    for (const Index cols : {60, 64}) check_both_precisions(planted(60, cols, spectrum, 24), {60});
  }
}

TEST_P(Accuracy, SmallValuesBesideLargeOnes) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(150, 40), {40, 150}}) {
    for (const double drop : {1e-3, 1e-6, 1e-9, 1e-12, 0.0}) {
      for (const double decay : {0.3, 2.5}) {
        std::vector<double> spectrum = power_law(39, decay);
        for (Index i = 25; i < 39; ++i) spectrum[i] *= i < 33 ? drop : drop * drop;
        check(planted(rows, cols, spectrum, 22).view(), {28, 40});
      }
    }
  }
}

RUN_ON_EVERY_TARGET(Accuracy);  // for all files that use the fixture

}  // namespace
}  // namespace gpupca::test
