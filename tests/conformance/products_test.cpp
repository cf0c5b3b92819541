#include "core/data/dense_data.hpp"
#include "cpu/known_answers.hpp"
#include "tests/conformance/fixture.hpp"

namespace gpupca::test {
namespace {

TEST_P(Conformance, MultipliesInEveryLayout) {
  const std::vector<std::array<Index, 3>> shapes = {{1, 1, 1},     {1, 70, 1},      {1, 1, 70},
                                                    {70, 1, 3},    {15, 1101, 101}, {101, 577, 7},
                                                    {13, 99, 531}, {45, 67, 83},    {5, 5, 5}};
  for (const auto& [m, k, n] : shapes) {
    const Table a = gaussian(m, k, 6);
    const Table b = gaussian(k, n, 7);
    const Table expected = product(a, b);
    for (const ElementType type : kReals) {
      for (unsigned layout = 0; layout < 8; ++layout) {
        const MatrixView left = put(a, type, (layout & 1U) != 0);
        const MatrixView right = put(b, type, (layout & 2U) != 0);
        const MutableView c = output(m, n, type, (layout & 4U) != 0);
        backend().gemm(2, left, right, c, false);
        backend().gemm(-1, left, right, c, true);
        EXPECT_LE(error(c, expected), 10 * to_double(k + 1) * epsilon_of(type))
            << m << " " << k << " " << n << " " << layout;
      }
    }
  }
}

TEST_P(Conformance, MultipliesBytesExactly) {
  if (!backend().capabilities().exact_bytes()) GTEST_SKIP() << "not offered";
  for (const auto& [depth, order] :
       {std::pair<Index, Index>(1, 1), {2051, 53}, {1030, 417}, {7, 2071}, {kMaxByteDepth, 3}}) {
    Table a = bytes(depth, order, 10);
    for (Index i = 0; i < depth; ++i) {
      a(i, order - 1) = 255;
      a(i, 0) = 0;
    }
    const Table shifted = tabulate(depth, order, [&](Index i, Index j) { return a(i, j) - 128; });
    const Table expected = lower(product(transposed(shifted), shifted));
    for (const bool by_columns : {false, true}) {
      const Buffer aligned = ws().zeros(ElementType::int32, order, order);
      const MutableView square =
          by_columns ? aligned.view() : put(Table(order, order), ElementType::int32);
      const MatrixView data = put(a, ElementType::uint8, by_columns);
      if (depth > 1) backend().byte_syrk(data.row_range(1, depth - 1), square);
      backend().byte_syrk(data.row_range(0, 1), square);
      EXPECT_EQ(largest_difference(lower(get(square)).view(), expected.view()), 0)
          << depth << " " << order;
    }
  }
}

TEST_P(Conformance, MultipliesTwoMatricesOfBytesExactly) {
  if (!backend().capabilities().exact_bytes()) GTEST_SKIP() << "not offered";
  for (const auto& [depth, rows, cols] :
       {std::array<Index, 3>{1, 1, 1}, {1030, 37, 401}, {9, 64, 48}}) {
    const Table a = bytes(depth, rows, 20);
    const Table b = bytes(depth, cols, 21);
    const auto shifted = [](const Table& x) {
      return tabulate(x.rows(), x.cols(), [&](Index i, Index j) { return x(i, j) - 128; });
    };
    for (const bool by_columns : {false, true}) {
      const Buffer aligned = ws().zeros(ElementType::int32, rows, cols);
      const MutableView out =
          by_columns ? aligned.view() : put(Table(rows, cols), ElementType::int32);
      backend().byte_gemm(put(a, ElementType::uint8, by_columns),
                          put(b, ElementType::uint8, by_columns), out);
      EXPECT_EQ(error(out, product(transposed(shifted(a)), shifted(b))), 0);
    }
  }
}

TEST_P(Conformance, AddsToASquareAndMultipliesByItsTriangle) {
  for (const auto& [depth, order] :
       {std::pair<Index, Index>(1, 1), {2311, 19}, {61, 211}, {9, 1031}}) {
    const Table a = gaussian(depth, order, 8);
    const Table expected = product(transposed(a), a);
    for (const ElementType type : kReals) {
      const double noise = 30 * to_double(depth) * epsilon_of(type);
      const MutableView square = put(Table(order, order), type);
      backend().syrk({put(a, type, order % 3 == 1 && type == ElementType::float32)}, square);
      EXPECT_LE(largest_difference(lower(get(square)).view(), lower(expected).view()), noise);
      for (const Index count : {1, 11, 40}) {
        const Table vectors = gaussian(count, order, 9);
        const MutableView out = output(count, order, type);
        backend().symm(put(vectors, type), put(lower(expected, NAN), type), out);
        EXPECT_LE(error(out, product(vectors, expected)), noise * std::sqrt(to_double(order)));
      }
      if (const Table triangle = lower(get(square)); backend().mirror(square)) {
        const auto mirrored = [&](Index i, Index j) {
          return triangle(std::max(i, j), std::min(i, j));
        };
        EXPECT_EQ(error(square, tabulate(order, order, mirrored)), 0);
      }
    }
  }
}

TEST_P(Conformance, CentersWithinItsProducts) {
  if (!backend().capabilities().centers_in_products) GTEST_SKIP() << "not offered";
  for (const auto& [depth, cols] : {std::pair<Index, Index>(1, 1), {530, 21}, {19, 2311}}) {
    const Table raw = bytes(depth, cols, 24);
    const Table terms = bytes(Centered::kTerms, cols, 25);
    const Table centered = tabulate(depth, cols, [&](Index i, Index j) {
      return (raw(i, j) - terms(0, j) - terms(1, j)) * terms(2, j);
    });
    const Table vectors = gaussian(11, depth, 26);
    const Table expected = product(vectors, centered);
    const Table some = table_of(centered.view().col_range(0, std::min<Index>(cols, 70)));
    const Table square = lower(product(transposed(some), some));
    for (const ElementType type : kReals) {
      for (const bool by_columns : {false, true}) {
        const Centered b{put(raw, ElementType::uint16, by_columns), put(terms, type)};
        const MutableView out = put(Table(11, cols), type);
        backend().centered_gemm({put(vectors, type, !by_columns)}, b, out);
        EXPECT_LE(error(out, expected), 20 * epsilon_of(type) * largest_entry(expected.view()));
        const MutableView sum = put(Table(some.cols(), some.cols()), type);
        backend().syrk(b.col_range(0, some.cols()), sum);
        EXPECT_LE(largest_difference(lower(get(sum)).view(), square.view()),
                  20 * epsilon_of(type) * largest_entry(square.view()));
      }
    }
  }
}

class Conformance16 : public Conformance {
 protected:
  void SetUp() override {
    Conformance::SetUp();
    if (!IsSkipped() &&
        std::ranges::none_of(ws().capabilities().products, &ProductKind::takes_16_bits))
      GTEST_SKIP() << "not offered";
  }

  Table rounded_syrk(const Table& a, bool by_columns, std::optional<std::uint64_t> seed) {
    const MutableView sum = put(Table(a.cols(), a.cols()), ElementType::float64);
    backend().rounded_syrk({put(a, ElementType::float32, by_columns)}, seed, sum);
    return lower(get(sum));
  }
};

// Small integers, those that need shallow slabs, and those that 16 bits do not hold.
TEST_P(Conformance16, MultipliesIntegersOfAnySizeExactly) {
  for (const auto& [depth, order] :
       {std::pair<Index, Index>(1, 1), {2, 9}, {1571, 141}, {5003, 19}, {71, 1101}}) {
    const Table noise = gaussian(depth, order, 30);
    for (const double size : {100.0, 4000.0, 9000.0}) {
      const auto integer = [&](Index i, Index j) {
        const double usual = std::clamp(std::round(size * noise(i, j)), -32766.0, 32766.0);
        return size == 100 && i == noise.rows() / 2 && j == 1 ? 65535 : usual;
      };
      const Table exact = tabulate(depth, order, integer);
      const Table expected = lower(product(transposed(exact), exact));
      const Table near = tabulate(
          depth, order, [&](Index i, Index j) { return exact(i, j) + (i % 3 - 1) * 0.25; });
      for (const bool by_columns : {false, true}) {
        EXPECT_EQ(largest_difference(rounded_syrk(near, by_columns, {}).view(), expected.view()), 0)
            << depth << " " << size;
      }
    }
  }
}

TEST_P(Conformance16, RoundsAtRandomWithoutBias) {
  for (const auto& [depth, order] : {std::pair<Index, Index>(1031, 141), {40'000, 19}}) {
    const Table noise = gaussian(depth, order, 30);
    // Two values only, which rounding to the nearest would get wrong alike; and one huge entry.
    const Table a = tabulate(depth, order, [&](Index i, Index j) {
      if (j == 0) return i % 2 == 0 ? 750.375 : -250.375;
      return j == 1 && i == 5 ? 50'000.0 : std::round(8000 * noise(i, j)) / 8;
    });
    const Table expected = product(transposed(a), a);
    for (const bool by_columns : {false, true}) {
      const Table found = rounded_syrk(a, by_columns, 7);
      for (Index i = 0; i < order; ++i) {
        for (Index j = 0; j <= i; ++j) {
          const double norms = std::sqrt(expected(i, i)) + std::sqrt(expected(j, j));
          EXPECT_NEAR(found(i, j), expected(i, j), 2 * norms + 1e-6 * std::abs(expected(i, j)))
              << i << " " << j;
        }
      }
    }
  }
}

TEST_P(Conformance16, SumsTheErrorsOfRounding) {
  const Table a = tabulate(301, 37, [](Index i, Index j) {
    return 3 + to_double(i * j % 11) / 4 + (i % 3 == 0 ? 1.0 / 32 : 0);
  });
  const Table shift = tabulate(1, 37, [](Index, Index) { return 3.5; });
  const Table expected =
      tabulate(2, 37, [](Index i, Index) { return 101 / (i == 0 ? 8.0 : 64.0); });
  for (const ElementType type : kReals) {
    for (const bool by_columns : {false, true}) {
      const MutableView sums = output(2, 37, ElementType::float64);
      backend().rounding_errors(put(a, type, by_columns), put(shift, ElementType::float64), 4,
                                sums);
      EXPECT_EQ(error(sums, expected), 0);
    }
  }
}

RUN_ON(Conformance16, "avx512_vnni", "avx512", "avx2_vnni", "avx2", "neon_dotprod", "neon", "mock",
       "gpu", "aligned_mock", "aligned_gpu");

TEST(IntegerKernels, AreDroppedIfTheyFailTheirKnownAnswers) {
  const cpu::Kernels& sound = cpu::select_kernels("");
  if (sound.bytes.dots == nullptr) GTEST_SKIP() << "not offered";
  EXPECT_NE(cpu::with_checked_integers(sound).bytes.dots, nullptr);
  std::vector<cpu::Kernels> broken(4, sound);
  broken[0].bytes.dots = [](auto...) {};
  broken[1].bytes.combine = [](auto...) {};
  std::get<2>(broken[2].packed).multiply = [](auto...) {};
  broken[3].rounded.packed.multiply = [](auto...) {};
  for (const cpu::Kernels& kernels : broken) {
    const cpu::Kernels checked = cpu::with_checked_integers(kernels);
    EXPECT_FALSE(cpu::CpuBackend(1, checked).capabilities().exact_bytes());
  }
}

/// Dense data whose terms are given, and not measured.
class WithTerms : public DenseData {
 public:
  WithTerms(Workspace& ws, MatrixView raw, Table terms)
      : DenseData(ws, Samples(raw), ColumnStatistics(), Arrival()), terms_(std::move(terms)) {}

 private:
  [[nodiscard]] Table host_terms(ElementType /*type*/) const override { return terms_; }

  Table terms_;
};

TEST_P(Conformance, AppliesTheScatterMatrixWithoutFormingIt) {
  for (const ProductKind& kind : ws().capabilities().products) {
    if (kind.operation == Operation::cross_product) continue;
    const ElementType input = kind.operation == Operation::fused ? kind.input : ElementType::uint8;
    const ElementType type = kind.accumulator;
    for (const auto& [rows, cols] : {std::pair<Index, Index>(3, 5), {803, 37}, {101, 2203}}) {
      for (const bool features_are_rows : {false, true}) {
        const Table raw = bytes(rows, cols, 12);
        const Table terms = tabulate(3, features_are_rows ? rows : cols, [](Index term, Index j) {
          return term == 0 ? 120 + to_double(j % 9) : to_double(1 + j % 3) / 4;
        });
        const Table a = tabulate(rows, cols, [&](Index i, Index j) {
          const Index f = features_are_rows ? i : j;
          return (raw(i, j) - terms(0, f) - terms(1, f)) * terms(2, f);
        });
        const Table vectors = gaussian(11, cols, 13);
        const Table expected = product(product(vectors, transposed(a)), a);
        const MutableView out = output(11, cols, type);
        // The operator that the solvers use: in one pass where the backend offers that.
        const MatrixView stored = put(raw, input);
        WithTerms data(ws(), features_are_rows ? stored.transposed() : stored, terms);
        data.implicit_operator({features_are_rows ? Side::gram : Side::scatter, type, kind})
            .apply(put(vectors, type), out);
        const double precision = kind.rounds_vectors()
                                     ? 0x1p-14
                                     : (10 + std::sqrt(to_double(rows + cols))) * epsilon_of(type);
        EXPECT_LE(error(out, expected), precision * largest_entry(expected.view()));
      }
    }
  }
}

RUN_ON(Conformance, "avx512_vnni", "avx512", "avx2_vnni", "avx2", "neon_dotprod", "neon", "generic",
       "mock", "gpu", "aligned_mock",
       "aligned_gpu");  // all three files

}  // namespace
}  // namespace gpupca::test
