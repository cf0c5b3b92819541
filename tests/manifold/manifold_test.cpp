#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/random.hpp"
#include "core/manifold/graph.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

/// By measuring every distance. `others` leaves out each query's own row.
Neighbors brute_force(const Table& data, const Table& queries, Index count, bool others) {
  Neighbors found{count, {}, {}};
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<std::pair<double, Index>> all;
    for (Index j = 0; j < data.rows(); ++j) {
      double sum = 0;
      for (Index c = 0; c < data.cols(); ++c) sum += squared(data(j, c) - queries(i, c));
      if (!others || i != j) all.emplace_back(sum, j);
    }
    std::partial_sort(all.begin(), all.begin() + count, all.end());
    for (Index j = 0; j < count; ++j) {
      found.indices.push_back(all[j].second);
      found.distances.push_back(std::sqrt(all[j].first));
    }
  }
  return found;
}

/// x, y, z, and then the length along the roll.
Table swiss_roll(Index rows, std::uint64_t seed) {
  Random random(seed);
  Table roll(rows, 4);
  for (Index i = 0; i < rows; ++i) {
    const double angle = 4.7 * (2 + random.next());
    roll(i, 0) = angle * std::cos(angle);
    roll(i, 1) = 10 * random.next();
    roll(i, 2) = angle * std::sin(angle);
    roll(i, 3) = angle * angle / 2;
  }
  return roll;
}

/// The fraction of a column's variance that lies in the span of orthonormal columns that sum to 0.
double share_within(MatrixView columns, MatrixView values) {
  double mean = 0;
  for (Index i = 0; i < values.rows; ++i) mean += values(i, 0) / to_double(values.rows);
  const Table centered =
      tabulate(values.rows, 1, [&](Index i, Index) { return values(i, 0) - mean; });
  return squared(column_norms(product(transposed(table_of(columns)), centered))[0] /
                 column_norms(centered)[0]);
}

using Manifold = OnEveryTarget;

TEST_P(Manifold, NeighborsAreExactWithTiesByIndex) {
  const Table noise = gaussian(230, 9, 1);
  const auto made = [&](const auto& entry) {
    return tabulate(230, 9, [&](Index i, Index j) { return entry(noise(i, j), i); });
  };
  const Table ties = made([](double x, Index) { return x > 0.8 ? 255 : 0; });
  std::vector<Stored> sets;
  sets.emplace_back(pixels(230, 70, 2), ElementType::uint8, Layout::columns);
  sets.emplace_back(ties, ElementType::uint8);
  sets.emplace_back(made([](double x, Index) { return x > 0.8 ? 1000.5 : 0; }),
                    ElementType::float32);
  sets.emplace_back(made([](double x, Index) { return 1e4 + x; }), ElementType::float32,
                    Layout::scattered);
  sets.emplace_back(made([](double x, Index i) { return 3e3 * to_double(i % 2) + x; }),
                    ElementType::float32);
  sets.emplace_back(made([](double x, Index i) { return 1e12 * to_double(i % 3) + x; }),
                    ElementType::float64);
  sets.emplace_back(made([](double x, Index) { return 1e-30 * x; }), ElementType::float32);
  sets.emplace_back(made([](double x, Index) { return 2e9 + 50 * x; }), ElementType::int32);
  ContextOptions tight = options();
  tight.memory_limit = 300'000;  // several tiles
  for (const Stored& data : sets) {
    const Table all = table_of(data);
    const MatrixView some = data.view().row_range(0, 150);
    const MatrixView queries = data.view().row_range(140, 90);
    const Neighbors mutual = brute_force(all, all, 6, true);
    const Neighbors asked = brute_force(table_of(some), table_of(queries), 6, false);
    for (const Context& where : {context(), context().with(tight)}) {
      for (const auto& [found, expected] : {std::pair(nearest_neighbors(where, data, 6), mutual),
                                            {nearest_neighbors(where, some, queries, 6), asked}}) {
        EXPECT_EQ(found.indices, expected.indices) << &data - sets.data();
        for (std::size_t i = 0; i < found.distances.size(); ++i)
          ASSERT_NEAR(found.distances[i], expected.distances[i], 1e-14 * expected.distances[i]);
      }
    }
  }
  const Table few = gaussian(4, 2, 3);
  EXPECT_EQ(nearest_neighbors(context(), few.view(), 3).indices,
            brute_force(few, few, 3, true).indices);
  EXPECT_TRUE(
      throws<InputError>("from 1 to 3", [&] { nearest_neighbors(context(), few.view(), 4); }));
}

TEST_P(Manifold, AHelixHasOneDimensionAndARollTwo) {
  Random random(4);
  Table helix(1000, 3);
  for (Index i = 0; i < 1000; ++i) {
    helix(i, 2) = 10 * random.next();
    helix(i, 0) = std::cos(helix(i, 2));
    helix(i, 1) = std::sin(helix(i, 2));
  }
  EXPECT_NEAR(intrinsic_dimension(context(), helix.view()), 1, 0.07);
  const Table roll = swiss_roll(1000, 5);
  const MatrixView points = roll.view().col_range(0, 3);
  const double dimension = intrinsic_dimension(context(), points);
  EXPECT_NEAR(dimension, 2, 0.15);
  const Table twice = tabulate(2000, 3, [&](Index i, Index j) { return roll(i / 2, j); });
  EXPECT_EQ(intrinsic_dimension(context(), twice.view()), dimension);
  EXPECT_EQ(fit(context(), points, {.components = Components::intrinsic()}).n_components(), 2);
  for (const Index neighbors : {10, 12, 15}) {  // too few for the estimate, enough, and more
    const LleOptions options{.components = Components::intrinsic(), .neighbors = neighbors};
    EXPECT_EQ(locally_linear_embedding(context(), points, options).coordinates().cols(), 2);
  }

  const Table corners =
      tabulate(20, 20, [](Index i, Index j) { return 0.1 * to_double(j) + (i == j ? 0.7 : 0); });
  EXPECT_TRUE(
      throws<InputError>("equidistant", [&] { intrinsic_dimension(context(), corners.view()); }));
  EXPECT_TRUE(
      throws<InputError>("has 1", [&] { intrinsic_dimension(context(), Table(50, 3).view()); }));
}

TEST_P(Manifold, TheEmbeddingUnrollsARollAndPlacesNewSamples) {
  const Table roll = swiss_roll(1300, 6);
  const MatrixView points = roll.view().col_range(0, 3);
  const Embedding embedding = locally_linear_embedding(context(), points.row_range(0, 1200));
  const Table y = table_of(embedding.coordinates());
  EXPECT_GT(share_within(y.view(), roll.view().row_range(0, 1200).col_range(3, 1)), 0.98);
  EXPECT_LT(largest_difference(product(transposed(y), y).view(), identity(2).view()), 1e-10);
  EXPECT_LT(embedding.parts().report.max_residual, 1e-10);
  EXPECT_EQ(embedding.parts().report.backend, options().backend);

  const Matrix placed = embedding.transform(points.row_range(1200, 100));
  const Neighbors near =
      nearest_neighbors(context(), points.row_range(0, 1200), points.row_range(1200, 100), 1);
  for (Index i = 0; i < 100; ++i) EXPECT_NEAR(placed(i, 0), y(near.indices[i], 0), 0.004);

  const Table repeated =
      tabulate(1260, 3, [&](Index i, Index j) { return roll(i < 1200 ? i : i % 2, j); });
  const Matrix again = locally_linear_embedding(context(), repeated.view()).coordinates();
  EXPECT_EQ(largest_difference(again.view().row_range(0, 1200), y.view()), 0);
  EXPECT_EQ(again(1259, 1), y(1, 1));
}

TEST_P(Manifold, ProductsSettleTheNeighborsOfOrdinaryData) {
  const Table values = pixels(300, 40, 8);
  const Table halves = tabulate(300, 40, [&](Index i, Index j) { return 1e4 + values(i, j) / 2; });
  for (const auto& [arithmetic, table, type] :
       {std::tuple(Arithmetic::exact_integer, &values, ElementType::float64),
        {Arithmetic::floating_point, &halves, ElementType::float32},
        {Arithmetic::floating_point, &halves, ElementType::float64}}) {
    const Report report = locally_linear_embedding(context(), Stored(*table, type)).parts().report;
    ASSERT_EQ(report.attempts.size(), 1) << report.reason;
    const Attempt& search = report.attempts[0];
    EXPECT_EQ(std::tuple(search.arithmetic, search.precision, search.outcome),
              std::tuple(arithmetic, type, Outcome::accepted));
  }
}

TEST_P(Manifold, AGraphInPiecesIsRefusedWithTheirSizes) {
  const Table noise = gaussian(100, 3, 7);
  const Table apart =
      tabulate(100, 3, [&](Index i, Index j) { return noise(i, j) + (i < 30 ? 100 : 0); });
  EXPECT_TRUE(throws<InputError>("in 2 pieces, of 70 and 30 distinct samples",
                                 [&] { locally_linear_embedding(context(), apart.view()); }));
  EXPECT_EQ(
      locally_linear_embedding(context(), apart.view(), {.neighbors = 35}).coordinates().rows(),
      100);
  for (const auto& [words, bad] : {std::pair("from 1 to 3", LleOptions{.components = 4}),
                                   {"count of dimensions", {.components = Components::mle()}},
                                   {"has 100", {.neighbors = 100}},
                                   {"raise the regularization", {.regularization = 0}},
                                   {"0 or more", {.regularization = NAN}}}) {
    const LleOptions given = bad;
    EXPECT_TRUE(throws<InputError>(
        words, [&] { locally_linear_embedding(context(), noise.view(), given); }));
  }
}

RUN_ON_EVERY_TARGET(Manifold);

TEST(Graph, GroupsThatOnlyOthersPointAtArePiecesToo) {
  // 0 and 6 lie between the closed groups {1, 2, 3} and {4, 5, 7}.
  SparseRows graph{2, {1, 6, 2, 3, 1, 3, 1, 2, 5, 7, 4, 7, 0, 4, 4, 5}, {}};
  EXPECT_TRUE(throws<InputError>("no neighbor outside themselves, of 3 and 3",
                                 [&] { closed_group(graph); }));
  graph.columns[7] = 0;
  EXPECT_EQ(closed_group(graph), (std::vector<Index>{4, 5, 7}));
}

}  // namespace
}  // namespace gpupca::test
