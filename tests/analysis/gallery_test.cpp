#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/arithmetic.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

class Galleries : public OnEveryTarget {};

/// One person has most of the entries, so that other people lie far down a probe's neighbors.
std::vector<std::string> uneven_labels(Index count) {
  std::vector<std::string> labels(count, "many");
  for (Index i = 0; i < count; i += 12) labels[i] = "few" + std::to_string(i % 5);
  return labels;
}

double distance_between(const Matrix& a, Index i, const Matrix& b, Index j, Metric metric) {
  double differences = 0;
  double product = 0;
  double a_squares = 0;
  double b_squares = 0;
  for (Index c = 0; c < a.cols(); ++c) {
    differences += squared(a(i, c) - b(j, c));
    product += a(i, c) * b(j, c);
    a_squares += squared(a(i, c));
    b_squares += squared(b(j, c));
  }
  return metric == Metric::euclidean ? std::sqrt(differences)
                                     : 1 - product / std::sqrt(a_squares * b_squares);
}

TEST_P(Galleries, ListTheNearestPeopleAsAFullSearchDoes) {
  const Table known = gaussian(120, 9, 1);
  const Table probes = gaussian(15, 9, 2);
  const std::vector<std::string> labels = uneven_labels(120);
  // ZCA's outputs have the distances of the whitened scores that the gallery holds.
  const Model model = fit(context(), known.view(), {.components = 5, .whiten = Whitening::zca});
  const Gallery gallery = Gallery(model).with(known.view(), labels);
  ASSERT_EQ(gallery.parts().scores.cols(), 5);
  const Matrix a = model.transform(probes.view());
  const Matrix b = model.transform(known.view());
  for (const Metric metric : {Metric::euclidean, Metric::cosine}) {
    const Matches matches =
        gallery.identify(source_of(probes.view()), {.metric = metric, .people = 99});
    ASSERT_EQ(matches.count, 6);
    for (Index i = 0; i < probes.rows(); ++i) {
      std::map<double, Index> entries;
      for (Index j = 0; j < known.rows(); ++j) entries[distance_between(a, i, b, j, metric)] = j;
      std::vector<std::string> seen;
      for (const auto& [distance, entry] : entries) {
        if (std::ranges::count(seen, labels[entry]) > 0) continue;
        EXPECT_EQ(matches.entries[6 * i + std::ssize(seen)], entry);
        EXPECT_NEAR(matches.distances[6 * i + std::ssize(seen)], distance, 1e-12);
        seen.push_back(labels[entry]);
      }
    }
  }
}

RUN_ON_EVERY_TARGET(Galleries);

/// Its scores are the data.
Model identity_model() {
  const Table axes = identity(2);
  return Model({Matrix(axes.view(), ElementType::float64),
                {0, 0},
                {0, 0},
                {},
                {1, 1},
                {1, 1},
                {0.5, 0.5},
                0,
                2,
                Whitening::none,
                {}});
}

TEST(Gallery, TakesItsThresholdFromEachPersonsOwnEntries) {
  const std::vector<double> points = {0, 0, 1, 0, 100, 0, 100, 3, 0, 50, 0, 50};
  const std::vector<std::string> labels = {"a", "a", "b", "b", "twice", "twice"};
  const Gallery gallery = Gallery(identity_model()).with(row_major(points.data(), 6, 2), labels);
  EXPECT_DOUBLE_EQ(gallery.default_threshold(Metric::euclidean), 3);

  std::vector<double> again = points;
  for (double& entry : again) entry *= 1 + 1e-7;
  EXPECT_DOUBLE_EQ(
      gallery.with(row_major(again.data(), 6, 2), labels).default_threshold(Metric::euclidean), 3);

  const std::vector<double> probes = {0, 2, 0, 10, 100, 1, 50, 90};
  const Matches matches = gallery.identify(row_major(probes.data(), 4, 2));
  const MatchCounts counts =
      gallery.count_right(matches, std::vector<std::string>{"a", "a", "x", "y"});
  EXPECT_EQ(std::tuple(counts.enrolled, counts.nearest_is_right, counts.accepted_rightly),
            std::tuple(2, 2, 1));
  EXPECT_EQ(std::tuple(counts.strangers, counts.strangers_rejected), std::tuple(2, 1));

  const std::vector<std::string> singles = {"a", "b", "c"};
  const Gallery apart = Gallery(identity_model()).with(row_major(points.data(), 3, 2), singles);
  EXPECT_DOUBLE_EQ(apart.default_threshold(Metric::euclidean), 1);
  EXPECT_EQ(apart.without(std::span(singles).first(2)).default_threshold(Metric::euclidean),
            HUGE_VAL);
}

TEST(Gallery, PutsTheMeanAtARightAngleToEveryEntry) {
  const std::vector<double> points = {3, 4, 0, 0};
  const std::vector<std::string> label = {"a"};
  const Gallery gallery = Gallery(identity_model()).with(row_major(points.data(), 1, 2), label);
  EXPECT_NEAR(
      gallery.identify(row_major(&points[2], 1, 2), {.metric = Metric::cosine}).distances[0], 1,
      1e-15);
}

TEST(Gallery, RefusesWhatItCannotMatch) {
  const Table two = identity(2);
  const std::vector<std::string> labels = {"a", "b", "c"};
  const Gallery empty(identity_model());
  const Gallery gallery = empty.with(two.view(), std::span(labels).first(2));
  EXPECT_TRUE(throws<InputError>("is empty", [&] { (void)empty.identify(two.view()); }));
  EXPECT_TRUE(throws<InputError>("3 labels", [&] { (void)empty.with(two.view(), labels); }));
  EXPECT_TRUE(throws<InputError>("no 'c'", [&] { (void)gallery.without(labels); }));
  EXPECT_TRUE(throws<InputError>("threshold",
                                 [&] { (void)gallery.identify(two.view(), {.threshold = NAN}); }));
  EXPECT_TRUE(throws<InputError>("1 component", [&] { Gallery(identity_model().truncated(0)); }));
}

}  // namespace
}  // namespace gpupca::test
