#include <numeric>

#include "tests/conformance/fixture.hpp"

namespace gpupca::test {
namespace {

TEST_P(Conformance, FindsTheLargestEigenpairsFromATriangle) {
  for (const Index order : {1, 2, 97}) {
    const Table a = gaussian(order + 3, order, 14);
    const Table square = product(transposed(a), a);
    const std::vector<double> s = singular_values(a);
    const Index count = (order + 1) / 2;
    for (const ElementType type : kReals) {
      const MutableView values = output(1, count, type);
      const MutableView vectors = output(count, order, type);
      backend().eigh(put(lower(square, NAN), type), values, vectors, HUGE_VAL);
      const double noise = 50 * epsilon_of(type) * squared(s[0]);
      EXPECT_LE(error(values, tabulate(1, count, [&](Index, Index i) { return squared(s[i]); })),
                noise);
      const Table v = get(vectors);
      const Table diagonal =
          tabulate(count, count, [&](Index i, Index j) { return i == j ? squared(s[i]) : 0; });
      EXPECT_LE(
          largest_difference(product(product(v, square), transposed(v)).view(), diagonal.view()),
          noise);
    }
  }
}

// Wilkinson's matrix has pairs of eigenvalues at every distance down to rounding.
TEST_P(Conformance, SolvesMatricesWithCloseRepeatedAndGradedValues) {
  const auto rotated = [](const std::vector<double>& spectrum) {
    const Table root = planted(std::ssize(spectrum) + 1, std::ssize(spectrum), spectrum, 27);
    return product(transposed(root), root);
  };
  const auto wilkinson = [](Index order) {
    return tabulate(order, order, [&](Index i, Index j) {
      return i == j ? std::abs(to_double(i - order / 2)) : std::abs(i - j) == 1 ? 1 : 0;
    });
  };
  const auto spaced = [](Index order, double gap) {
    return tabulate(1, order, [&](Index, Index j) { return 1 + gap * to_double(j); }).row(0);
  };
  std::vector<Table> squares = {
      wilkinson(9),
      wilkinson(15),
      wilkinson(41),
      identity(20),
      Table(9, 9),
      rotated(spaced(37, 1e-6)),
      rotated(spaced(37, 2e-10)),
      rotated(spaced(37, 0)),
      rotated(power_law(171, 1.2)),
      rotated(power_law(203, 2)),
      rotated(power_law(30, 8)),
      tabulate(24, 24, [](Index i, Index j) { return i == j ? to_double(i - 7) : 0; })};
  // In two stages on the CPU, with last panels of every kind.
  for (const Index order : {192, 193, 194, 223, 271, 289})
    squares.push_back(rotated(power_law(order, 0.4)));
  squares.push_back(tabulate(201, 201, [](Index i, Index j) { return 1 / to_double(1 + i + j); }));
  squares.push_back(wilkinson(197));
  for (const Table& square : squares) {
    for (const ElementType type : kReals) {
      const bool is_single = type == ElementType::float32;
      const Index order = square.rows();
      const MutableView values = output(1, order, type);
      const MutableView vectors = output(order, order, type);
      backend().eigh(put(lower(square, NAN), type), values, vectors, HUGE_VAL);
      const Table l = get(values);
      const Table v = get(vectors);
      const std::vector<double> descending = l.row(0);
      EXPECT_TRUE(std::is_sorted(descending.rbegin(), descending.rend()));
      const Table scaled =
          tabulate(order, order, [&](Index i, Index j) { return l(0, i) * v(i, j); });
      EXPECT_LE(largest_difference(product(v, square).view(), scaled.view()),
                (is_single ? 2.5e-6 : 5e-15) * std::abs(l(0, 0)))
          << order;
      EXPECT_LE(largest_difference(product(v, transposed(v)).view(), identity(order).view()),
                is_single ? 1e-5 : 2e-11)
          << order;
    }
  }
}

TEST_P(Conformance, GivesAtLeastThePairsThatAreEnough) {
  for (const double gap : {1e-3, 0.0}) {  // with and without a repeated value
    std::vector<double> s = power_law(170, 0.5);
    s[3] = s[2] - gap;
    const Table root = planted(171, 170, s, 31);
    const Table square = product(transposed(root), root);
    for (const Index needed : {1, 47, 48, 49, 170}) {
      const double sum = std::inner_product(s.begin(), s.begin() + needed, s.begin(), 0.0);
      const MutableView values = output(1, 170, ElementType::float64);
      const MutableView vectors = output(170, 170, ElementType::float64);
      const Index count =
          backend().eigh(put(square, ElementType::float64), values, vectors, sum - 1e-9);
      ASSERT_GE(count, needed);
      EXPECT_EQ(count, ws().on_host() ? std::min<Index>(needed + 1, 170) : 170);
      const Table v = get(vectors.row_range(0, count));
      const Table scaled =
          tabulate(count, 170, [&](Index i, Index j) { return squared(s[i]) * v(i, j); });
      EXPECT_LE(largest_difference(product(v, square).view(), scaled.view()), 1e-14);
      EXPECT_LE(largest_difference(product(v, transposed(v)).view(), identity(count).view()),
                2e-11);
      EXPECT_NEAR(get(values)(0, count - 1), squared(s[count - 1]), 1e-14);
    }
  }
}

TEST_P(Conformance, FindsLeftSingularVectors) {
  for (const Index order : {1, 43, 520}) {
    const Table a = gaussian(order, order, 15);
    const std::vector<double> s = singular_values(a);
    const MutableView values = output(1, order, ElementType::float64);
    const MutableView vectors = output(order, order, ElementType::float64);
    backend().svd(put(a, ElementType::float64), values, vectors);
    const Table expected = table_of(row_major(s.data(), 1, order));
    EXPECT_LE(error(values, expected), 1e-13 * s[0]);
    const std::vector<double> lengths = column_norms(transposed(product(get(vectors), a)));
    EXPECT_LE(largest_difference(row_major(lengths.data(), 1, order), expected.view()),
              1e-13 * s[0]);
  }
}

TEST_P(Conformance, FactorsDependentRows) {
  for (const auto& [count, length] : {std::pair<Index, Index>(1, 1), {7, 7}, {41, 203}}) {
    Table a = gaussian(count, length, 16);
    for (Index j = 0; j < length; ++j) a(count - 1, j) = a(0, j);
    for (const ElementType type : kReals) {
      const MutableView vectors = put(a, type);
      const MutableView factor = output(count, count, type);
      backend().qr(vectors, factor, true);
      const Table q = get(vectors);
      const double noise = 200 * epsilon_of(type);
      EXPECT_LE(largest_difference(product(q, transposed(q)).view(), identity(count).view()),
                noise);
      EXPECT_LE(largest_difference(product(get(factor), q).view(), a.view()), noise);
      EXPECT_EQ(error(factor, lower(get(factor))), 0);
    }
  }
}

}  // namespace
}  // namespace gpupca::test
