// Fits whose cross-product is of 16-bit integers.

#include "core/backend/host_backend.hpp"
#include "tests/pca/accuracy_fixture.hpp"

namespace gpupca::test {
namespace {

bool shorts_are_faster() {
  const auto host = make_host_backend(1);
  return std::ranges::any_of(host->capabilities().products, [&](const ProductKind& kind) {
    return kind.takes_16_bits() && kind.rate > 1.4 * host->costs().gemm;
  });
}

/// Tall data whose k leading values are about equal, so that rounding it to 16 bits looks safe. The
/// trial picks what makes it less so.
Table hard_to_round(Index rows, Index cols, Index k, int trial) {
  Table data = gaussian(rows, cols, 100 + trial);
  const Table other = gaussian(rows, 1, 200 + trial);
  const std::vector<double> scales = power_law(cols, 0.1 + 0.15 * (trial / 8 % 4));
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      double& x = data(i, j);
      switch (trial % 8) {
        case 1: x = x * x * x / (0.3 + std::abs(other(i, 0))); break;           // heavy tails
        case 2: x *= i == rows - 3 && j % 50 == 0 ? 300 : 1; break;             // a late outlier
        case 3: x = std::round(3 * x) / 255 * (1 + 1e-5 * other(i, 0)); break;  // nearly on a grid
        case 4: x = x > 1 ? 0.7 : 0.2; break;                                   // two values
        case 5: x = i < 256 ? x : data(i - 256, j) / scales[j]; break;          // rows that repeat
        case 6: x = j % 4 == 0 ? x : data(i, j - 1) / scales[j - 1]; break;  // columns that repeat
        case 7: x = j >= 2 * k ? x / 9 : ((i >> j & 1) - 0.5) / scales[j]; break;  // equal values
        default: break;
      }
      x *= scales[j];
    }
  }
  return data;
}

TEST_P(Accuracy, TallDataThatIsRoundedTo16Bits) {
  if (on_cpu() && !shorts_are_faster()) GTEST_SKIP() << "not faster than floats here";
  const char* more = std::getenv("GPUPCA_TRIALS");
  Index rounded = 0;
  Index accepted = 0;
  for (int trial = 0; trial < (more != nullptr ? std::atoi(more) / 4 : 11); ++trial) {
    const Index k = 4 + trial % 3;
    const Stored data(hard_to_round(12'288, 256 + trial % 5, k, trial), ElementType::float32,
                      trial % 3 == 0 ? Layout::columns : Layout::rows);
    const Model model = fit_in_place(data, {.components = k, .solver = Solver::covariance});
    EXPECT_TRUE(Reference(data).holds_for(model)) << trial;
    rounded += model.report().attempts.front().arithmetic == Arithmetic::rounded_data ? 1 : 0;
    accepted += model.report().attempts.back().arithmetic == Arithmetic::rounded_data ? 1 : 0;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(rounded, accepted);
}

struct OnAGrid {
  const char* name;
  ElementType type;
  double origin;
  double step;
  double levels;
};

TEST_P(Accuracy, DataOnAGridIsMultipliedExactly) {
  if (on_cpu() && !shorts_are_faster()) GTEST_SKIP() << "not faster than floats here";
  using enum ElementType;
  for (const OnAGrid& grid : {OnAGrid{"pixels over 255", float32, 0, 1.0 / 255, 255},
                              {"the same in float64", float64, 0, 1.0 / 255, 255},
                              {"standardized pixels", float32, -0.81, 1 / 90.015, 255},
                              {"means of three channels", float32, 0, 1.0 / 765, 765},
                              {"a sensor", uint16, 50'000, 1, 12'000},
                              {"signed counts", int32, -70'000, 1, 4000},
                              {"prices", float64, 0, 0.01, 3000}}) {
    for (const auto& [rows, cols] : {std::pair<Index, Index>(640, 230), {220, 670}}) {
      const Stored data(
          changed(pixels(rows, cols, 31, grid.levels),
                  [&](double x, Index j) { return grid.origin + grid.step * (j == 3 ? 7 : x); }),
          grid.type, grid.levels == 765 ? Layout::columns : Layout::rows);
      for (const bool standardize : {false, true}) {
        const Reference reference(data, standardize);
        for (const Index k : {Index{6}, std::min(rows, cols)}) {
          const Model model =
              fit_in_place(data, {.components = k,
                                  .solver = rows > cols ? Solver::covariance : Solver::gram,
                                  .standardize = standardize});
          EXPECT_TRUE(reference.holds_for(model)) << grid.name;
          if (standardize && rows < cols) continue;
          EXPECT_EQ(model.report().attempts.front().arithmetic, Arithmetic::exact_integer)
              << grid.name;
          EXPECT_FALSE(has_outcome(model.report(), Outcome::rounding_too_coarse)) << grid.name;
        }
      }
    }
  }
}

// All components of low-rank data, so that any entry that was moved to the grid would show.
TEST_P(Accuracy, DataThatIsOnlyNearlyOnAGrid) {
  const Table left =
      changed(gaussian(700, 4, 32), [](double x, Index) { return std::round(4 * x); });
  const Table right =
      changed(gaussian(4, 200, 33), [](double x, Index) { return std::round(4 * x); });
  const Table counts = product(left, right);
  const Table noise = gaussian(700, 200, 34);
  const std::vector<std::function<double(Index, Index)>> offsets = {
      [](Index i, Index j) { return i == 698 && j == 77 ? 0.4 : 0; },      // one late entry
      [](Index i, Index j) { return i == 698 && j == 77 ? 900'000 : 0; },  // an outlier on the grid
      [&](Index i, Index j) { return j == 5 ? 0.01 * noise(i, j) : 0; },   // one column
      [&](Index i, Index j) { return 1e-5 * noise(i, 0) * noise(0, j); },  // a faint component
      [&](Index i, Index j) { return 1e-11 * noise(i, 0) * noise(0, j); },  // the same for float64
      [](Index i, Index j) { return i > 690 && j % 2 == 0 ? 0.5 : 0; }};    // a finer grid
  for (std::size_t trial = 0; trial < offsets.size(); ++trial) {
    const Table data = tabulate(
        700, 200, [&](Index i, Index j) { return (counts(i, j) + offsets[trial](i, j)) / 255; });
    for (const ElementType type : kReals) {
      const Stored stored(trial % 2 == 0 ? data : transposed(data), type);
      EXPECT_TRUE(Reference(stored).holds_for(fit_in_place(stored, {}))) << trial;
    }
  }
}

}  // namespace
}  // namespace gpupca::test
