#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/distributions.hpp"
#include "core/base/arithmetic.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

// The expected values are SciPy's.
TEST(Quantiles, HoldFromOneDegreeOfFreedomToMillions) {
  for (const auto& [alpha, freedom, expected] : {std::array{0.05, 1.0, 3.841458821},
                                                 {0.01, 7.5, 19.2881721},
                                                 {1e-09, 40.0, 118.6824734},
                                                 {0.5, 3000.0, 2999.33336},
                                                 {0.05, 100000.0, 100736.7362}})
    EXPECT_NEAR(chi_squared_quantile(alpha, freedom) / expected, 1, 1e-6) << freedom;
  for (const auto& [alpha, a, b, expected] : {std::array{0.05, 1.0, 1.0, 161.4476388},
                                              {0.05, 4.0, 9.0, 3.633088511},
                                              {1e-06, 50.0, 350.0, 2.466057972},
                                              {0.01, 500.0, 100000.0, 1.153437696},
                                              {0.05, 3.0, 100000000.0, 2.60490939},
                                              {0.05, 49.0, 1.0, 251.7225861}})
    EXPECT_NEAR(f_quantile(alpha, a, b) / expected, 1, 1e-6) << a << " and " << b;
}

/// Normal samples with three strong features, and others of these deviations.
Table process_samples(Index rows, const std::vector<double>& noise, std::uint64_t seed) {
  Table samples = gaussian(rows, 3 + std::ssize(noise), seed);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < samples.cols(); ++j)
      samples(i, j) *= j < 3 ? 30 - 5 * to_double(j) : noise[j - 3];
  }
  return samples;
}

double fraction_above(const std::vector<double>& values, double limit) {
  return to_double(std::ranges::count_if(values, [&](double value) { return value > limit; })) /
         to_double(std::ssize(values));
}

// 20,000 samples measure a rate to 3% of itself at alpha = 0.05, and to 7% at 0.01. The fit's own
// sampling error adds about as much.
TEST(ControlLimits, GiveTheFalseAlarmRateThatIsAskedFor) {
  std::vector<double> one_large(60, 0.3);  // Jackson and Mudholkar's exponent is negative here
  one_large[0] = 2;
  for (const std::vector<double>& noise :
       {std::vector(1, 1.0), std::vector(20, 1.0), power_law(40, 1, 3), one_large,
        power_law(150, 0.4, 2)}) {
    const Table known = process_samples(6000, noise, 1);
    const Table fresh = process_samples(20'000, noise, 2);
    const Model plain = fit({}, known.view(), {.components = 3});
    const Model model = calibrated(plain, source_of(known.view()));
    const Outliers found = find_outliers(model, source_of(fresh.view()));
    for (const double alpha : {0.05, 0.01}) {
      const ControlLimits limits = control_limits(model, alpha);
      EXPECT_NEAR(fraction_above(found.t2, limits.t2) / alpha, 1, 0.3) << noise.size();
      EXPECT_NEAR(fraction_above(found.q, limits.q) / alpha, 1, 0.3) << noise.size();
      EXPECT_GE(control_limits(plain, alpha).q, limits.q * (1 - 1e-9));
    }
  }
}

TEST(ControlLimits, OfT2AllowForFewSamples) {
  const Table fresh = gaussian(200, 4, 0);
  double rate = 0;
  for (int seed = 1; seed <= 300; ++seed) {
    const Table known = gaussian(12, 4, seed);
    const Outliers found = find_outliers(fit({}, known.view()), source_of(fresh.view()));
    rate += fraction_above(found.t2, found.limits.t2) / 300;
  }
  EXPECT_NEAR(rate, 0.05, 0.015);
}

TEST(ControlLimits, OfATruncatedModelAreThoseOfASmallerFit) {
  const Table known = process_samples(200, power_law(12, 0.7), 3);
  const auto limit_of = [&](Index fitted) {
    const Model model = fit({}, known.view(), {.components = fitted, .standardize = true});
    return control_limits(calibrated(model, source_of(known.view())).truncated(3)).q;
  };
  EXPECT_NEAR(limit_of(7) / limit_of(3), 1, 1e-7);
  EXPECT_NEAR(limit_of(15) / limit_of(3), 1, 1e-7);
}

TEST(ControlLimits, NeedWeightsThatAFitWouldTake) {
  const Table known = process_samples(3, power_law(4, 0.7), 3);
  const Model model = fit({}, known.view(), {.components = 1});
  for (const auto& [cause, weights] : {std::pair("2 weights for 3 rows", std::vector{1.0, 1.0}),
                                       {"weight of row 1", {1, -1, 1}}}) {
    const std::span<const double> given = weights;
    EXPECT_TRUE(
        throws<InputError>(cause, [&] { calibrated(model, source_of(known.view()), given); }));
  }
}

TEST(ControlLimits, TakeNoRoundingErrorForAnOutlier) {
  const Table flat = product(gaussian(300, 2, 4), gaussian(2, 7, 5));
  for (const ElementType type : kReals) {
    const Stored data(tabulate(300, 7, [&](Index i, Index j) { return flat(i, j) + 20; }), type);
    const Model model = fit({}, data, {.components = 3});
    const Outliers found = find_outliers(model, source_of(data));
    EXPECT_EQ(fraction_above(found.q, found.limits.q), 0);
    EXPECT_LT(found.limits.q, 1e-5);
  }
}

TEST(Drivers, NameTheFeaturesThatWereDisturbed) {
  const Table known = process_samples(500, std::vector(6, 1.0), 6);
  const Model model = fit({}, known.view(), {.components = 3});
  Table sample(1, 9);
  sample(0, 1) = 200;
  sample(0, 7) = 40;
  sample(0, 4) = -20;
  const Drivers q = q_drivers(model, source_of(sample.view()), 2);
  EXPECT_EQ(q.features, (std::vector<Index>{7, 4}));
  EXPECT_NEAR(q.fractions[0], 0.8, 0.02);
  const Drivers t2 = t2_drivers(model, source_of(sample.view()), 99);
  EXPECT_EQ(t2.features[0], 1);
  EXPECT_NEAR(std::accumulate(t2.fractions.begin(), t2.fractions.end(), 0.0), 1, 1e-12);
}

TEST(GatherRows, ReadsInOrderUnlessTheSourceCanSeek) {
  const Table data = gaussian(5000, 3, 7);
  const std::vector<Index> rows = {4999, 3, 3, 700};
  const Table expected = tabulate(4, 3, [&](Index i, Index j) { return data(rows[i], j); });
  for (const bool can_seek : {false, true}) {
    Index read = 0;
    RowSource source{ElementType::float64, 5000, 3, [&](Index first, MutableView buffer) {
                       EXPECT_TRUE(can_seek || first == read);
                       read += buffer.rows;
                       return data.view().row_range(first, buffer.rows);
                     }};
    source.can_seek = can_seek;
    EXPECT_EQ(largest_difference(gather_rows(Context({.memory_limit = 1 << 16}), source, rows),
                                 expected.view()),
              0);
    EXPECT_EQ(read, can_seek ? 4 : 5000);
  }
}

}  // namespace
}  // namespace gpupca::test
