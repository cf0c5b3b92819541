// Every backend operation against float64 arithmetic, on odd sizes and padded strides.

#include <cmath>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/contract.hpp"
#include "core/job.hpp"
#include "core/lease.hpp"
#include "cpu/cpu_backend.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

constexpr std::array kTypes = {ElementType::uint8, ElementType::uint16, ElementType::int32,
                               ElementType::float32, ElementType::float64};
constexpr double kGuard = 77;

Table lower(const Table& square, double above = 0) {
  return tabulate(square.rows(), square.rows(),
                  [&](Index i, Index j) { return j <= i ? square(i, j) : above; });
}

Table bytes(Index rows, Index cols, std::uint64_t seed) {
  const Table noise = gaussian(rows, cols, seed);
  return tabulate(rows, cols, [&](Index i, Index j) {
    return std::clamp(std::round(128 + 150 * noise(i, j)), 0.0, 255.0);
  });
}

/// The parameter is "double", "gpu" or an instruction set of the CPU backend.
class Conformance : public OnTarget, public testing::WithParamInterface<Target> {
 protected:
  void SetUp() override {
    const bool cuda = GetParam() == "double" || GetParam() == "gpu";
    use(cuda ? GetParam() : "cpu");
    if (IsSkipped()) return;
    if (cuda) {
      job_.emplace(lease_.emplace(context(), BackendKind::cuda).backend(), ContextOptions{});
      return;
    }
    const std::string name = GetParam() == "vnni" ? "avx512-vnni" : GetParam();
    const cpu::Kernels& kernels = cpu::select_kernels(name);
    if (kernels.name != name) GTEST_SKIP() << "this processor has no " << name;
    job_.emplace(host_.emplace(3, kernels), ContextOptions{});
  }

  void TearDown() override {
    for (const Buffer& buffer : buffers_) {
      const Table all = job_->fetch(buffer);
      const auto guard = [&](Index i, Index j) {
        return i == 0 || j == 0 || i + 1 == all.rows() || j + 1 == all.cols() ? kGuard : all(i, j);
      };
      EXPECT_TRUE(std::memcmp(tabulate(all.rows(), all.cols(), guard).view().data, all.view().data,
                              all.rows() * all.cols() * sizeof(double)) == 0)
          << "something wrote outside its view";
    }
    buffers_.clear();
    job_.reset();
    lease_.reset();
    OnTarget::TearDown();
  }

  /// A copy in the backend's memory, inside a frame of guard values.
  MutableView put(const Table& entries, ElementType type, bool by_columns = false) {
    const Table stored = by_columns ? transposed(entries) : entries;
    const Table framed = tabulate(stored.rows() + 2, stored.cols() + 2, [&](Index i, Index j) {
      return i > 0 && j > 0 && i <= stored.rows() && j <= stored.cols() ? stored(i - 1, j - 1)
                                                                        : kGuard;
    });
    const Buffer& buffer = buffers_.emplace_back(job_->send(Matrix(framed.view(), type), type));
    const MutableView view = buffer.rows(1, stored.rows()).col_range(1, stored.cols());
    return by_columns ? view.transposed() : view;
  }

  /// Full of NaN, which no result may depend on.
  MutableView output(Index rows, Index cols, ElementType type, bool by_columns = false) {
    return put(tabulate(rows, cols, [](Index, Index) { return NAN; }), type, by_columns);
  }

  Table get(MatrixView view) { return job_->fetch(view); }
  double error(MatrixView found, const Table& expected) {
    return largest_difference(get(found).view(), expected.view());
  }
  Backend& backend() { return job_->backend(); }
  Job& job() { return *job_; }

 private:
  std::optional<cpu::CpuBackend> host_;
  std::optional<Lease> lease_;
  std::optional<Job> job_;
  std::vector<Buffer> buffers_;
};

TEST_P(Conformance, CopiesLargeAndVeryWideMatricesBothWays) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(90001, 1001), {2, 17'000'003}}) {
    Matrix sent(ElementType::uint8, rows, cols);
    auto* entries = sent.mutable_view().at<std::uint8_t>();
    for (Index i = 0; i < rows * cols; i += 61)
      std::memset(entries + i, static_cast<int>(i % 251), std::min<Index>(61, rows * cols - i));
    Matrix back(ElementType::uint8, rows, cols);
    backend().download(job().send(sent, sent.type()), back.mutable_view());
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
  const Table raw = bytes(67, 131, 2);
  const Table terms = tabulate(3, 131, [](Index term, Index j) { return real(term + j % 7) / 4; });
  const Table expected = tabulate(67, 131, [&](Index i, Index j) {
    return (raw(i, j) - terms(0, j) - terms(1, j)) * terms(2, j);
  });
  for (const ElementType from : kTypes) {
    for (const ElementType to : kReals) {
      for (int layout = 0; layout < 4; ++layout) {
        const Centred in{put(raw, from, layout % 2 == 1), put(terms, to)};
        const MutableView out = output(67, 131, to, layout >= 2);
        backend().convert(in, out);
        EXPECT_EQ(error(out, expected), 0);
        backend().convert({in.raw}, out);
        backend().convert(Centred{out, in.terms}.transposed(), out.transposed());
        EXPECT_EQ(error(out, expected), 0) << "in place";
        const MutableView narrow = put(Table(67, 131), ElementType::uint8, layout >= 2);
        backend().convert({in.raw}, narrow);
        EXPECT_EQ(error(narrow, raw), 0);
      }
    }
  }
}

TEST_P(Conformance, FindsMoments) {
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>(1, 1), {2503, 37}, {39, 2101}, {300, 1100}}) {
    const Table raw = bytes(rows, cols, 3);
    const Table shift = bytes(1, cols, 4);
    Table expected(2, cols);
    for (Index i = 0; i < rows * cols; ++i) {
      const double deviation = raw(i / cols, i % cols) - shift(0, i % cols);
      expected(0, i % cols) += deviation;
      expected(1, i % cols) += squared(deviation);
    }
    for (const ElementType type : {ElementType::uint8, ElementType::float32}) {
      for (const bool by_columns : {false, true}) {
        const MutableView sums = output(2, cols, ElementType::float64);
        backend().moments(put(raw, type, by_columns), put(shift, ElementType::float64), sums);
        EXPECT_EQ(error(sums, expected), 0);
      }
    }
  }
}

TEST_P(Conformance, TellsBytesFromOtherNumbers) {
  for (const double last : {255.0, 256.0, -1.0, 0.5, -0.5, 1e30, double{NAN}}) {
    Table raw = bytes(70, 45, 5);
    raw(69, 44) = last;
    EXPECT_EQ(backend().holds_bytes(put(raw, ElementType::float32)), last == 255) << last;
    EXPECT_EQ(backend().holds_bytes(put(raw, ElementType::float64, true)), last == 255) << last;
  }
}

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
        EXPECT_LE(error(c, expected), 10 * real(k + 1) * epsilon_of(type))
            << m << " " << k << " " << n << " " << layout;
      }
    }
  }
}

TEST_P(Conformance, AddsToASquareAndMultipliesByItsTriangle) {
  for (const auto& [depth, order] :
       {std::pair<Index, Index>(1, 1), {2311, 19}, {61, 211}, {9, 1031}}) {
    const Table a = gaussian(depth, order, 8);
    const Table expected = product(transposed(a), a);
    for (const ElementType type : kReals) {
      const double noise = 30 * real(depth) * epsilon_of(type);
      const MutableView square = put(Table(order, order), type);
      backend().syrk({put(a, type, order % 3 == 1 && type == ElementType::float32)}, square);
      EXPECT_LE(largest_difference(lower(get(square)).view(), lower(expected).view()), noise);
      for (const Index count : {1, 11, 40}) {
        const Table vectors = gaussian(count, order, 9);
        const MutableView out = output(count, order, type);
        backend().symm(put(vectors, type), put(lower(expected, NAN), type), out);
        EXPECT_LE(error(out, product(vectors, expected)), noise * std::sqrt(real(order)));
      }
    }
  }
}

TEST_P(Conformance, MultipliesBytesExactly) {
  if (backend().rates().byte_syrk == 0) GTEST_SKIP() << "not offered";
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
      const Buffer aligned = job().zeros(ElementType::int32, order, order);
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

TEST_P(Conformance, CentresWithinItsProducts) {
  if (!backend().rates().centres_in_products) GTEST_SKIP() << "not offered";
  for (const auto& [depth, cols] : {std::pair<Index, Index>(1, 1), {530, 21}, {19, 2311}}) {
    const Table raw = bytes(depth, cols, 24);
    const Table terms = bytes(Centred::kTerms, cols, 25);
    const Table centred = tabulate(depth, cols, [&](Index i, Index j) {
      return (raw(i, j) - terms(0, j) - terms(1, j)) * terms(2, j);
    });
    const Table vectors = gaussian(11, depth, 26);
    const Table expected = product(vectors, centred);
    const Table some = table_of(centred.view().col_range(0, std::min<Index>(cols, 70)));
    const Table square = lower(product(transposed(some), some));
    for (const ElementType type : kReals) {
      for (const bool by_columns : {false, true}) {
        const Centred b{put(raw, ElementType::uint16, by_columns), put(terms, type)};
        const MutableView out = put(Table(11, cols), type);
        backend().centred_gemm({put(vectors, type, !by_columns)}, b, out);
        EXPECT_LE(error(out, expected), 20 * epsilon_of(type) * largest_entry(expected.view()));
        const MutableView sum = put(Table(some.cols(), some.cols()), type);
        backend().syrk(b.col_range(0, some.cols()), sum);
        EXPECT_LE(largest_difference(lower(get(sum)).view(), square.view()),
                  20 * epsilon_of(type) * largest_entry(square.view()));
      }
    }
  }
}

// Wilkinson's matrix has pairs of eigenvalues at every distance down to rounding.
TEST_P(Conformance, SolvesSquaresWithCloseRepeatedAndGradedValues) {
  const auto rotated = [](const std::vector<double>& spectrum) {
    const Table root = planted(std::ssize(spectrum) + 1, std::ssize(spectrum), spectrum, 27);
    return product(transposed(root), root);
  };
  const auto wilkinson = [](Index order) {
    return tabulate(order, order, [&](Index i, Index j) {
      return i == j ? std::abs(real(i - order / 2)) : std::abs(i - j) == 1 ? 1 : 0;
    });
  };
  const auto spaced = [](Index order, double gap) {
    return tabulate(1, order, [&](Index, Index j) { return 1 + gap * real(j); }).row(0);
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
      rotated(power_law(30, 8)),
      tabulate(24, 24, [](Index i, Index j) { return i == j ? real(i - 7) : 0; })};
  if (GetParam() == "avx2")
    squares.push_back(tabulate(
        1801, 1801, [](Index i, Index j) { return 1 / real(1 + i + j); }));  // LAPACK's part
  for (const Table& square : squares) {
    const Index order = square.rows();
    const Index count = order > 1000 ? 5 : order;
    const MutableView values = output(1, count, ElementType::float64);
    const MutableView vectors = output(count, order, ElementType::float64);
    backend().eigh(put(lower(square, NAN), ElementType::float64), values, vectors);
    const Table l = get(values);
    const Table v = get(vectors);
    const std::vector<double> falling = l.row(0);
    EXPECT_TRUE(std::is_sorted(falling.rbegin(), falling.rend()));
    const Table scaled =
        tabulate(count, order, [&](Index i, Index j) { return l(0, i) * v(i, j); });
    EXPECT_LE(largest_difference(product(v, square).view(), scaled.view()),
              5e-15 * std::abs(l(0, 0)))
        << order;
    EXPECT_LE(largest_difference(product(v, transposed(v)).view(), identity(count).view()), 2e-11)
        << order;
  }
}

TEST_P(Conformance, MultipliesTwoMatricesOfBytesExactly) {
  if (backend().rates().byte_syrk == 0) GTEST_SKIP() << "not offered";
  for (const auto& [depth, rows, cols] :
       {std::array<Index, 3>{1, 1, 1}, {1030, 37, 401}, {9, 64, 48}}) {
    const Table a = bytes(depth, rows, 20);
    const Table b = bytes(depth, cols, 21);
    const auto shifted = [](const Table& x) {
      return tabulate(x.rows(), x.cols(), [&](Index i, Index j) { return x(i, j) - 128; });
    };
    for (const bool by_columns : {false, true}) {
      const Buffer aligned = job().zeros(ElementType::int32, rows, cols);
      const MutableView out =
          by_columns ? aligned.view() : put(Table(rows, cols), ElementType::int32);
      backend().byte_gemm(put(a, ElementType::uint8, by_columns),
                          put(b, ElementType::uint8, by_columns), out);
      EXPECT_EQ(error(out, product(transposed(shifted(a)), shifted(b))), 0);
    }
  }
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
  const Table t = tabulate(5, 601, [](Index term, Index j) { return real((term + j) % 5); });
  const Table expected = lower(tabulate(601, 601, [&](Index i, Index j) {
    return (start(i, j) - t(0, i) * t(1, j) - t(1, i) * t(0, j) - t(2, i) * t(3, j) -
            t(3, i) * t(2, j)) *
           t(4, i) * t(4, j);
  }));
  for (const ElementType type : {ElementType::int32, ElementType::float32, ElementType::float64}) {
    const Buffer in = job().send(Matrix(start.view(), type), type);
    MutableView out = in;
    if (type == ElementType::int32) out.type = ElementType::float32;
    backend().update_square(in, put(t, ElementType::float64), out);
    EXPECT_EQ(largest_difference(lower(get(out)).view(), expected.view()), 0);
  }
}

TEST_P(Conformance, AppliesTheScatterInOnePass) {
  for (const ElementType input : {ElementType::uint8, ElementType::float32, ElementType::float64}) {
    if ((input == ElementType::uint8 ? backend().rates().fused_bytes : backend().rates().fused) ==
        0)
      continue;
    const ElementType type = result_type_of(input);
    for (const auto& [rows, cols] : {std::pair<Index, Index>(3, 5), {803, 37}, {101, 2203}}) {
      for (const bool features_are_rows : {false, true}) {
        const Table raw = bytes(rows, cols, 12);
        const Table terms = tabulate(3, features_are_rows ? rows : cols, [](Index term, Index j) {
          return term == 0 ? 120 + real(j % 9) : real(1 + j % 3) / 4;
        });
        const Table a = tabulate(rows, cols, [&](Index i, Index j) {
          const Index f = features_are_rows ? i : j;
          return (raw(i, j) - terms(0, f) - terms(1, f)) * terms(2, f);
        });
        const Table vectors = gaussian(11, cols, 13);
        const Table expected = product(product(vectors, transposed(a)), a);
        const MutableView out = output(11, cols, type);
        backend().apply_scatter({put(raw, input), put(terms, type), features_are_rows},
                                put(vectors, type), out);
        const double precision = input == ElementType::uint8
                                     ? 0x1p-14
                                     : (10 + std::sqrt(real(rows + cols))) * epsilon_of(type);
        EXPECT_LE(error(out, expected), precision * largest_entry(expected.view()));
      }
    }
  }
}

TEST_P(Conformance, FindsTheLargestEigenpairsFromATriangle) {
  for (const Index order : {1, 2, 97}) {
    const Table a = gaussian(order + 3, order, 14);
    const Table square = product(transposed(a), a);
    const std::vector<double> s = singular_values(a);
    const Index count = (order + 1) / 2;
    for (const ElementType type : kReals) {
      const MutableView values = output(1, count, type);
      const MutableView vectors = output(count, order, type);
      backend().eigh(put(lower(square, NAN), type), values, vectors);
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

RUN_ON(Conformance, "vnni", "avx512", "avx2", "neon", "generic", "double", "gpu");

}  // namespace
}  // namespace gpupca::test
