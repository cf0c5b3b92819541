// Row sources and the accumulator.

#include <cmath>
#include <cstring>

#include "core/base/arithmetic.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/hard_data.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

/// Copies a matrix's rows as a file's reader would, and insists on the order that is promised.
class Counted {
 public:
  explicit Counted(MatrixView data) : data_(data) {}

  [[nodiscard]] double passes() const { return to_double(rows_read_) / to_double(data_.rows); }
  [[nodiscard]] RowSource source(double speed = 1e9) {
    rows_read_ = 0;
    const auto read = [this](Index first, MutableView buffer) {
      EXPECT_EQ(first, rows_read_ % data_.rows);
      rows_read_ += buffer.rows;
      const Matrix rows(data_.row_range(first, buffer.rows), data_.type);
      std::memcpy(buffer.data, rows.view().data, buffer.rows * buffer.cols * size_of(buffer.type));
      return MatrixView(buffer);
    };
    return {data_.type, data_.rows, data_.cols, read, speed};
  }

 private:
  MatrixView data_;
  Index rows_read_ = 0;
};

class Streaming : public OnEveryTarget {
 protected:
  Context limited(Index bytes) {
    ContextOptions limits = options();
    limits.memory_limit = bytes;
    return context().with(limits);
  }

  Accumulator accumulated(MatrixView data, Index chunk, Index limit = 1 << 18) {
    Accumulator accumulator(limited(limit));
    for (Index first = 0; first < data.rows; first += chunk)
      accumulator.add(data.row_range(first, std::min(chunk, data.rows - first)));
    return accumulator;
  }
};

TEST_P(Streaming, EverySolverMeetsTheContractWithinTheLimit) {
  for (const auto& [name, data] : hard_data(20'000, 24)) {
    const Index limit = data.view().rows * data.view().cols * size_of(data.view().type) * 3 / 4;
    const Reference reference(data);
    for (const Solver solver :
         {Solver::automatic, Solver::lanczos, Solver::svd, Solver::randomized}) {
      Counted rows(data);
      const Context small = limited(limit);
      const FitOptions settings{.components = 9, .solver = solver};
      const Model model = within(limit, [&] { return fit(small, rows.source(), settings); });
      EXPECT_TRUE(reference.holds_for(model)) << name << ", " << name_of(solver);
    }
  }
}

TEST_P(Streaming, WideDataComesInSlabsOfColumns) {
  for (const auto& [name, data] : hard_data(70, 3000)) {
    const Reference reference(data);
    const Index limit = 1'500'000;  // bytes are held, and the wider types streamed
    for (const Solver solver : {Solver::gram, Solver::svd}) {
      const Model model =
          fit(limited(limit), Counted(data).source(), {.components = 4, .solver = solver});
      EXPECT_TRUE(reference.holds_for(model)) << name << ", " << name_of(solver);
    }
  }
}

TEST_P(Streaming, OnePassWhereTheSquareFits) {
  const Table values = pixels(9000, 120, 2);
  for (const ElementType type : {ElementType::uint8, ElementType::float32, ElementType::float64}) {
    const Stored data(values, type);
    Counted counted(data);
    const Model model =
        fit(limited(1'500'000), counted.source(), {.components = 10, .standardize = true});
    EXPECT_EQ(counted.passes(), 1) << model.report().reason;
    EXPECT_TRUE(Reference(data, true).holds_for(model));
  }
}

TEST_P(Streaming, ASlowSourceTakesFewPassesWhereTheSquareDoesNotFit) {
  const Stored data(pixels(2600, 1500, 3), ElementType::uint8);
  Counted counted(data);
  const Model model = fit(limited(7 << 20), counted.source(1e6), {.components = 5});
  EXPECT_LE(counted.passes(), 9) << model.report().reason;
  const Model whole = fit(Context({.backend = BackendKind::cpu}), data, {.components = 5});
  for (Index i = 0; i < 5; ++i)
    EXPECT_NEAR(model.singular_values()[i] / whole.singular_values()[i], 1, 1e-4);
}

TEST_P(Streaming, AModelMapsSourcesAndNamesTheirBadRow) {
  Table data = pixels(5000, 20, 4);
  const Model model =
      fit(context(), data.view(), {.components = 6, .whiten = Whitening::pca}).on(limited(1 << 18));
  const Matrix expected = model.on(context()).reconstruct(data.view());
  for (const RowSource& rebuilt :
       {model.reconstruct(source_of(data.view())),
        model.inverse_transform(model.transform(source_of(data.view())))}) {
    Index seen = 0;
    for_each_chunk(limited(1 << 18), rebuilt, [&](MatrixView chunk, Index first) {
      EXPECT_EQ(first, std::exchange(seen, seen + chunk.rows));
      EXPECT_LE(chunk.rows * chunk.cols * 8, 1 << 15);
      EXPECT_LT(largest_difference(chunk, expected.view().row_range(first, chunk.rows)), 1e-10);
    });
    EXPECT_EQ(seen, 5000);
  }
  data(4321, 7) = NAN;
  const RowSource bad = source_of(data.view());
  EXPECT_TRUE(throws<InputError>("row 4321, column 7", [&] { fit(limited(1 << 18), bad); }));
  EXPECT_TRUE(throws<InputError>("row 4321, column 7", [&] {
    for_each_chunk(limited(1 << 18), model.transform(bad), [](MatrixView, Index) {});
  }));
  RowSource short_one = bad;
  short_one.read = [](Index, MutableView buffer) { return buffer.row_range(0, 1); };
  EXPECT_TRUE(throws<InputError>("the source gave 1 x 20", [&] { fit(context(), short_one); }));
}

TEST_P(Streaming, TheAccumulatorMeetsTheContractHoweverTheDataIsCut) {
  for (const auto& [name, data] : hard_data(3000, 24)) {
    const Reference reference(data);
    for (const Index chunk : {1, 77, 1000, 3000}) {
      const Accumulator accumulator = accumulated(data, chunk);
      EXPECT_NE(accumulator.parts().summary, nullptr);
      for (const Index k : {3, 24})
        EXPECT_TRUE(reference.holds_for(accumulator.finish({.components = k}))) << name << chunk;
    }
    const FitOptions scaled{.components = Components::variance(0.9), .standardize = true};
    const Model model = accumulated(data, 500).finish(scaled);
    const Model whole = fit(context(), data, scaled);
    EXPECT_TRUE(Reference(data, true).holds_for(model)) << name;
    EXPECT_EQ(model.n_components(), whole.n_components());
    EXPECT_NEAR(model.noise_variance(), whole.noise_variance(),
                1e-4 * whole.noise_variance() + 1e-12);
  }
}

TEST_P(Streaming, AccumulatorsMergeAndResume) {
  for (const auto& [name, stored] : hard_data(3000, 24)) {
    const MatrixView data = stored;
    for (const Index cut : {0, 1, 1700, 2999}) {
      Accumulator first = accumulated(data.row_range(0, cut), 100);
      first.merge(accumulated(data.row_range(cut, 3000 - cut), 100));
      const Accumulator resumed(first.parts(), context());
      EXPECT_EQ(resumed.n_samples(), 3000);
      EXPECT_TRUE(Reference(data).holds_for(resumed.finish({.components = 8}))) << name << cut;
    }
  }
}

TEST_P(Streaming, TheAccumulatorTakesWideDataAndMixedTypes) {
  const Table wide = pixels(30, 50'000, 5);
  const Model model = accumulated(wide.view(), 7, 1 << 28).finish({.components = 4});
  EXPECT_TRUE(Reference(wide.view()).holds_for(model));

  const Table values = pixels(900, 12, 6);
  const Stored bytes(values, ElementType::uint8);
  for (const Index limit : {1 << 16, 1 << 28}) {
    Accumulator accumulator = accumulated(bytes.view().row_range(0, 800), 10, limit);
    accumulator.add(values.view().row_range(800, 100));
    EXPECT_TRUE(Reference(bytes).holds_for(accumulator.finish({.components = 5})));
  }
}

TEST_P(Streaming, ARefusedChunkChangesNothing) {
  const Table data = gaussian(2000, 10, 7);
  Table bad = data;
  bad(1999, 3) = INFINITY;
  Accumulator accumulator = accumulated(data.view(), 30);
  EXPECT_TRUE(throws<InputError>("row 1999, column 3", [&] { accumulator.add(bad.view()); }));
  EXPECT_TRUE(throws<InputError>("row 0", [&] { accumulator.add(bad.view().row_range(1999, 1)); }));
  EXPECT_TRUE(throws<InputError>("has 9", [&] { accumulator.add(data.view().col_range(0, 9)); }));
  EXPECT_TRUE(throws<InputError>("float32", [&] {
    accumulator.merge(accumulated(Stored(data, ElementType::float32), 2000));
  }));
  EXPECT_TRUE(Reference(data.view()).holds_for(accumulator.finish()));
  EXPECT_TRUE(throws<InputError>("at least 2", [&] { static_cast<void>(Accumulator().finish()); }));
  EXPECT_TRUE(throws<MemoryError>("needs", [&] { accumulated(gaussian(90, 400, 8).view(), 10); }));
}

// 2^31 + 2^20 elements: the rows of one tile, over and over.
TEST_P(Streaming, MoreElementsThanAnIntCounts) {
  if (std::getenv("GPUPCA_LARGE_TESTS") == nullptr) GTEST_SKIP() << "set GPUPCA_LARGE_TESTS";
  const Stored tile(pixels(1 << 15, 32, 9), ElementType::uint8);
  const Index repeats = 2049;
  Matrix all(ElementType::uint8, repeats << 15, 32);
  for (Index i = 0; i < repeats; ++i)
    std::memcpy(all.mutable_view().row_range(i << 15, 1).data, tile.view().data, 1 << 20);
  const Model small = fit(context(), tile, {.components = 4});
  for (const Model& model : {fit(context(), all, {.components = 4}),
                             fit(limited(64 << 20), source_of(all), {.components = 4})}) {
    for (Index i = 0; i < 4; ++i)
      EXPECT_NEAR(model.singular_values()[i] / small.singular_values()[i] / std::sqrt(repeats), 1,
                  1e-5);
    const Matrix scores = model.on(context()).transform(all);
    EXPECT_LT(largest_difference(scores.view().row_range(all.rows() - (1 << 15), 1 << 15),
                                 model.on(context()).transform(tile)),
              1e-3);
  }
}

RUN_ON_EVERY_TARGET(Streaming);

}  // namespace
}  // namespace gpupca::test
