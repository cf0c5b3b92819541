#include <cmath>

#include "tests/support/dense.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

class BadInput : public OnEveryTarget {
 protected:
  testing::AssertionResult refuses(const std::string& words, MatrixView data,
                                   const FitOptions& settings = {}) {
    return throws<InputError>(words, [&] { fit(context(), data, settings); });
  }
};

TEST_P(BadInput, NamesTheRowAndColumnOfNanOrInfinity) {
  const Model model = fit(context(), gaussian(50, 30, 1).view(), {.components = 4});
  for (const double bad : {double{NAN}, HUGE_VAL, -HUGE_VAL}) {
    for (const Index row : {0, 4321}) {
      Table data = gaussian(5000, 30, 2);
      data(row, 17) = data(4999, 3) = bad;
      const std::string words = (std::isnan(bad) ? "NaN" : "infinity") +
                                (" at row " + std::to_string(row)) + ", column 17";
      for (const Stored& stored : {Stored(data, ElementType::float32),
                                   Stored(data, ElementType::float64, Layout::columns)}) {
        EXPECT_TRUE(refuses(words, stored, {.components = 2}));
        EXPECT_TRUE(throws<InputError>(words, [&] { truncated_svd(context(), stored); }));
        EXPECT_TRUE(throws<InputError>(words, [&] { static_cast<void>(model.transform(stored)); }));
        EXPECT_TRUE(
            throws<InputError>(words, [&] { static_cast<void>(model.reconstruct(stored)); }));
        EXPECT_TRUE(
            throws<InputError>(words, [&] { static_cast<void>(model.hotelling_t2(stored)); }));
        EXPECT_TRUE(throws<InputError>("column 3", [&] {
          static_cast<void>(model.inverse_transform(stored.view().col_range(0, 4)));
        }));
      }
    }
  }
}

TEST_P(BadInput, AnyResultBeyondItsTypeIsRefused) {
  const std::array<float, 8> samples = {2, 2, -2, -2, 0.01F, -0.01F, -0.01F, 0.01F};
  const MatrixView data = row_major(samples.data(), 4, 2);
  const Model plain = fit(context(), data);  // along (1, 1) and (1, -1)
  const Model whitened = fit(context(), data, {.whiten = Whitening::pca});
  const auto refused = [](const auto& call) {
    return throws<InputError>("beyond float32", [&] { static_cast<void>(call()); });
  };
  const std::array<float, 4> entries = {3e38F, -3e38F, 1e37F, -1e37F};
  const MatrixView huge = row_major(entries.data(), 1, 2);
  const MatrixView large = row_major(&entries[2], 1, 2);
  EXPECT_TRUE(refused([&] { return plain.transform(huge); }));
  EXPECT_TRUE(refused([&] { return plain.inverse_transform(huge); }));
  EXPECT_TRUE(refused([&] { return plain.reconstruct(huge); }));
  EXPECT_TRUE(refused([&] { return plain.hotelling_t2(huge); }));
  EXPECT_TRUE(refused([&] { return whitened.transform(large); }));
  EXPECT_NEAR(plain.transform(large)(0, 1), std::sqrt(2) * 1e37, 1e32);
  Matrix narrow(ElementType::float32, 1, 2);
  EXPECT_TRUE(refused([&] { plain.transform(table_of(huge).view(), narrow.mutable_view()); }));
}

TEST_P(BadInput, ShapesAndOptions) {
  const Table table = gaussian(6, 9, 3);
  const MatrixView data = table.view();
  EXPECT_TRUE(refuses("at least 2 samples, but has 1", data.row_range(0, 1)));
  EXPECT_TRUE(refuses("at least 2 samples, but has 0", {}));
  EXPECT_TRUE(refuses("no features", data.col_range(0, 0)));
  EXPECT_TRUE(refuses("negative size", data.col_range(0, -1)));
  EXPECT_TRUE(refuses("null pointer", row_major<const float>(nullptr, 5, 5)));
  EXPECT_TRUE(refuses("cannot find 7 components", data, {.components = 7}));
  EXPECT_TRUE(refuses("cannot find -1 components", data, {.components = -1}));
  EXPECT_TRUE(refuses("as many samples as features", data, {.components = Components::mle()}));
  for (const double wrong : {0.0, 1.0, double{NAN}}) {
    EXPECT_TRUE(refuses("fraction of variance", data, {.components = Components::variance(wrong)}));
    EXPECT_TRUE(refuses("tolerance", data, {.tolerance = wrong}));
  }
  EXPECT_TRUE(throws<InputError>("threads", [] { Context({.threads = -1}); }));
}

TEST_P(BadInput, VariancesBeyondTheResultType) {
  const Table noise = gaussian(20, 5, 4);
  const auto scaled = [&](double size, ElementType type) {
    return Stored(tabulate(20, 5, [&](Index i, Index j) { return size * noise(i, j); }), type);
  };
  EXPECT_TRUE(refuses("beyond float32", scaled(1e25, ElementType::float32)));
  EXPECT_TRUE(refuses("beyond float32", scaled(1e-25, ElementType::float32)));
  EXPECT_TRUE(refuses("beyond float64", scaled(1e200, ElementType::float64)));
  EXPECT_TRUE(refuses("beyond float64", scaled(1e-200, ElementType::float64)));
}

TEST_P(BadInput, ArgumentsOfAModel) {
  Table table = gaussian(12, 9, 5);
  const MatrixView data = table.view();
  const Model model = fit(context(), data, {.components = 3});
  Table out(12, 3);
  const auto into = [&](MutableView view) { return [&, view] { model.transform(data, view); }; };
  EXPECT_TRUE(throws<InputError>("takes 9 features, but the input has 8", [&] {
    model.transform(data.col_range(0, 8), out.mutable_view());
  }));
  EXPECT_TRUE(throws<InputError>("takes 3 scores",
                                 [&] { static_cast<void>(model.inverse_transform(data)); }));
  EXPECT_TRUE(throws<InputError>("must be 12 x 3", into(out.mutable_view().row_range(0, 5))));
  EXPECT_TRUE(throws<InputError>("not uint8", into(Stored(out, ElementType::uint8).view())));
  EXPECT_TRUE(
      throws<InputError>("overlap", into(strided(out.mutable_view().at<double>(), 12, 3, 2, 1))));
  EXPECT_TRUE(
      throws<InputError>("share the input's memory", into(table.mutable_view().col_range(0, 3))));
  EXPECT_TRUE(throws<InputError>("singular", [&] {
    static_cast<void>(fit(context(), data.transposed()).log_likelihood(data.transposed()));
  }));
  EXPECT_TRUE(throws<InputError>("holds float64",
                                 [&] { static_cast<void>(model.components().values<float>()); }));
  ModelParts parts = model.parts();
  parts.mean.pop_back();
  EXPECT_TRUE(
      throws<InputError>("mean has 8 entries, not 9", [&] { static_cast<void>(Model(parts)); }));
}

TEST_P(BadInput, AJobTooLargeForMemorySaysWhatItNeeds) {
  const Stored data(pixels(400, 300, 6), ElementType::float32);
  for (const Solver solver : {Solver::automatic, Solver::covariance, Solver::gram, Solver::svd}) {
    ContextOptions limited = options();
    limited.memory_limit = 50'000;
    const FitOptions settings{.components = 30, .solver = solver};
    try {
      fit(Context(limited), data, settings);
      ADD_FAILURE() << "it fitted";
    } catch (const MemoryError& error) {
      EXPECT_NE(std::string(error.what()).find("the job needs"), std::string::npos);
      limited.memory_limit = error.needed_bytes();
    }
    const Context enough(limited);
    within(limited.memory_limit, [&] { return fit(enough, data, settings); });
  }
}

TEST_P(BadInput, AHugeJobIsRefusedBeforeItsDataIsRead) {
  const float only_entry = 0;
  EXPECT_TRUE(throws<MemoryError>(
      "TiB", [&] { fit(context(), strided(&only_entry, 3'000'000, 3'000'000, 0, 0)); }));
}

RUN_ON_EVERY_TARGET(BadInput);

TEST(View, RefusesToBeReadAsAnotherType) {
  const std::array<float, 2> entries = {1, 2};
  const MatrixView view = row_major(entries.data(), 1, 2);
  EXPECT_EQ(*view.at<float>(0, 1), 2);
  EXPECT_TRUE(throws<InputError>("holds float32, not int32",
                                 [&] { static_cast<void>(view.at<std::int32_t>()); }));
}

TEST(WithoutAGpu, AutoTakesTheCpuAndCudaIsAnError) {
  const Context context;
  EXPECT_FALSE(context.cuda_status().available);
  EXPECT_EQ(fit(context, gaussian(9, 4, 7).view()).report().backend, BackendKind::cpu);
  EXPECT_TRUE(throws<BackendError>("not available: " + context.cuda_status().detail,
                                   [] { Context({.backend = BackendKind::cuda}); }));
}

}  // namespace
}  // namespace gpupca::test
