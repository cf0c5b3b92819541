#include "tests/conformance/fixture.hpp"

namespace gpupca::test {
namespace {

TEST_P(Conformance, CopiesLargeAndVeryWideMatricesBothWays) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(90001, 1001), {2, 17'000'003}}) {
    Matrix sent(ElementType::uint8, rows, cols);
    auto* entries = sent.mutable_view().at<std::uint8_t>();
    for (Index i = 0; i < rows * cols; i += 61)
      std::memset(entries + i, static_cast<int>(i % 251), std::min<Index>(61, rows * cols - i));
    Matrix back(ElementType::uint8, rows, cols);
    backend().download(upload(ws(), sent, sent.type()), back.mutable_view());
    EXPECT_EQ(std::memcmp(entries, back.view().data, rows * cols), 0);
  }
}

TEST_P(Conformance, ZeroesAndAccumulates) {
  const Table start = bytes(37, 21, 1);
  for (const ElementType type : kTypes) {
    const MutableView part = put(start, type);
    const MutableView total = put(start, ElementType::float64);
    backend().accumulate(part, total);
    backend().zero(part);
    EXPECT_EQ(error(total, tabulate(37, 21, [&](Index i, Index j) { return 2 * start(i, j); })), 0);
    EXPECT_EQ(error(part, Table(37, 21)), 0);
  }
}

TEST_P(Conformance, ConvertsEveryTypeAndLayout) {
  const Table raw = bytes(67, 144, 2);
  const Table terms =
      tabulate(3, 144, [](Index term, Index j) { return to_double(term + j % 7) / 4; });
  const Table expected = tabulate(67, 144, [&](Index i, Index j) {
    return (raw(i, j) - terms(0, j) - terms(1, j)) * terms(2, j);
  });
  for (const ElementType from : kTypes) {
    for (const ElementType to : kReals) {
      for (int layout = 0; layout < 4; ++layout) {
        const Centered in{put(raw, from, layout % 2 == 1), put(terms, to)};
        const MutableView out = output(67, 144, to, layout >= 2);
        backend().convert(in, out);
        EXPECT_EQ(error(out, expected), 0);
        backend().convert({in.raw}, out);
        backend().convert(Centered{out, in.terms}.transposed(), out.transposed());
        EXPECT_EQ(error(out, expected), 0) << "in place";
        const MutableView narrow = put(Table(67, 144), ElementType::uint8, layout >= 2);
        backend().convert({in.raw}, narrow);
        EXPECT_EQ(error(narrow, raw), 0);
      }
    }
  }
}

TEST_P(Conformance, ConvertsTheLastColumnsOfALargeMatrix) {
  const Table raw = bytes(530, 503, 2);
  const MutableView out = output(530, 503, ElementType::float32);
  backend().convert({put(raw, ElementType::uint8)}, out);
  EXPECT_EQ(error(out, raw), 0);
  backend().zero(out);
  EXPECT_EQ(error(out, Table(530, 503)), 0);
}

TEST_P(Conformance, FindsMoments) {
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>(1, 1), {9001, 19}, {39, 2101}, {300, 1100}}) {
    const Table raw = bytes(rows, cols, 3);
    const Table shift =
        tabulate(1, cols, [](Index, Index j) { return to_double(j * 37 % 1021) / 4; });
    Table expected(2, cols);
    for (Index i = 0; i < rows * cols; ++i) {
      const double deviation = raw(i / cols, i % cols) - shift(0, i % cols);
      expected(0, i % cols) += deviation;
      expected(1, i % cols) += squared(deviation);
    }
    for (const ElementType type :
         {ElementType::uint8, ElementType::float32, ElementType::float16}) {
      for (const bool by_columns : {false, true}) {
        const MutableView sums = output(2, cols, ElementType::float64);
        backend().moments(put(raw, type, by_columns), put(shift, ElementType::float64), sums);
        EXPECT_EQ(error(sums, expected), 0);
      }
    }
  }
}

TEST_P(Conformance, FindsWeightedMoments) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(4001, 19), {39, 1101}}) {
    const Table raw = bytes(rows, cols, 3);
    const Table shift = bytes(1, cols, 4);
    const Table roots = tabulate(1, rows, [](Index, Index i) { return to_double(i % 7) / 2; });
    Table expected(2, cols);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) {
        expected(0, j) += squared(roots(0, i)) * (raw(i, j) - shift(0, j));
        expected(1, j) += squared(roots(0, i) * (raw(i, j) - shift(0, j)));
      }
    }
    for (const auto& [type, by_columns] :
         {std::pair(ElementType::uint8, false), {ElementType::float32, true}}) {
      const MutableView sums = output(2, cols, ElementType::float64);
      backend().weighted_moments(put(raw, type, by_columns), put(shift, ElementType::float64),
                                 put(roots, ElementType::float64), sums);
      EXPECT_EQ(error(sums, expected), 0);
    }
  }
}

TEST_P(Conformance, TellsBytesFromOtherNumbers) {
  for (const double last : {255.0, 256.0, -1.0, 0.5, -0.5, 1e30, double{NAN}}) {
    Table raw = bytes(70, 45, 5);
    raw(69, 44) = last;
    const auto holds_bytes = [&](MatrixView in) {
      const MutableView sums = output(3, 45, ElementType::float64);
      backend().moments(in, put(Table(1, 45), ElementType::float64), sums);
      return largest_entry(get(sums.row_range(2, 1)).view()) == 0;
    };
    EXPECT_EQ(holds_bytes(put(raw, ElementType::float32)), last == 255) << last;
    EXPECT_EQ(holds_bytes(put(raw, ElementType::float64, true)), last == 255) << last;
    if (last == 255 || last == 256 || last == -1) {
      EXPECT_EQ(holds_bytes(put(raw, ElementType::int32)), last == 255) << last;
    }
  }
}

TEST_P(Conformance, ReplacesGaps) {
  const Table old = bytes(37, 45, 1);
  const Table fresh = bytes(37, 45, 2);
  const Table gaps = tabulate(37, 45, [](Index i, Index j) { return (i + j) % 3 == 0 ? 1 : 0; });
  const Table moves =
      tabulate(37, 45, [&](Index i, Index j) { return gaps(i, j) * (fresh(i, j) - old(i, j)); });
  for (const ElementType type : kReals) {
    const MutableView estimates = put(fresh, type);
    const MutableView data = put(old, ElementType::float32);
    backend().replace_gaps(put(gaps, ElementType::uint8), estimates, data);
    EXPECT_EQ(error(estimates, moves), 0);
    EXPECT_EQ(
        error(data, tabulate(37, 45, [&](Index i, Index j) { return old(i, j) + moves(i, j); })),
        0);
  }
}

TEST_P(Conformance, DrawsTheSameRandomNumbers) {
  Random random(5);
  Table expected(7, 45);
  std::generate_n(&expected(0, 0), 7 * 45, [&] { return random.next() / 4; });
  const MutableView out = output(7, 45, ElementType::float64);
  backend().fill_random(Random(5), 0.25, out);
  EXPECT_EQ(error(out, expected), 0);
}

TEST_P(Conformance, KeepsTheSmallestWithTiesByIndex) {
  const Table products = bytes(301, 333, 22);
  const Table offsets = bytes(1, 333, 23);
  for (const ElementType type : {ElementType::int32, ElementType::float32, ElementType::float64}) {
    for (const bool by_columns : {false, true}) {
      const MutableView keys =
          put(tabulate(301, 7, [](Index, Index) { return HUGE_VAL; }), ElementType::float64);
      const MutableView indices = put(Table(301, 7), ElementType::int32);
      const MatrixView all = put(products, type, by_columns);
      const MatrixView added = put(offsets, ElementType::float64);
      backend().keep_smallest(all.col_range(3, 330), added.col_range(3, 330), 3, keys, indices);
      backend().keep_smallest(all.col_range(0, 3), added.col_range(0, 3), 0, keys, indices);
      std::vector<std::vector<std::pair<double, double>>> sorted(301);
      for (Index i = 0; i < 301; ++i) {
        for (Index j = 0; j < 333; ++j)
          sorted[i].emplace_back(offsets(0, j) - 2 * products(i, j), j);
        std::partial_sort(sorted[i].begin(), sorted[i].begin() + 7, sorted[i].end());
      }
      EXPECT_EQ(error(keys, tabulate(301, 7, [&](Index i, Index j) { return sorted[i][j].first; })),
                0);
      EXPECT_EQ(
          error(indices, tabulate(301, 7, [&](Index i, Index j) { return sorted[i][j].second; })),
          0);
    }
  }
}

TEST_P(Conformance, UpdatesASquareInPlace) {
  const Table start = bytes(601, 601, 11);
  const Table t = tabulate(5, 601, [](Index term, Index j) { return to_double((term + j) % 5); });
  const Table expected = lower(tabulate(601, 601, [&](Index i, Index j) {
    return (start(i, j) - t(0, i) * t(1, j) - t(1, i) * t(0, j) - t(2, i) * t(3, j) -
            t(3, i) * t(2, j)) *
           t(4, i) * t(4, j);
  }));
  for (const ElementType type : {ElementType::int32, ElementType::float32, ElementType::float64}) {
    const Buffer in = upload(ws(), Stored(start, type), type);
    MutableView out = in;
    if (type == ElementType::int32) out.type = ElementType::float32;
    backend().center_cross_product(in, put(t, ElementType::float64), out);
    EXPECT_EQ(largest_difference(lower(get(out)).view(), expected.view()), 0);
  }
}

}  // namespace
}  // namespace gpupca::test
