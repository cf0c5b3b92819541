// Sample weights. Integers must give the fit of repeated rows, which the contract is checked
// against.

#include "tests/support/weights.hpp"
#include "tests/pca/accuracy_fixture.hpp"
#include "tests/support/hard_data.hpp"
#include "tests/support/sparse_data.hpp"

namespace gpupca::test {
namespace {

class Weights : public OnEveryTarget {};

TEST_P(Weights, IntegersAreRepeatedRowsWithEverySolver) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(300, 70), {60, 190}}) {
    const std::vector<double> weights = small_integers(rows);
    for (const auto& [name, data] : hard_data(rows, cols)) {
      for (const bool standardize : {false, true}) {
        const Reference reference(repeated_rows(data, weights), standardize);
        for (const Solver solver : kSolvers) {
          const Components k = solver == Solver::automatic ? Components::all() : Components(7);
          const FitOptions settings{
              .components = k, .solver = solver, .standardize = standardize, .weights = weights};
          EXPECT_TRUE(reference.holds_for(fit(context(), data, settings)))
              << name << " " << name_of(solver) << " " << standardize;
        }
      }
    }
  }
}

TEST_P(Weights, EveryLayoutAndASourceTakeThem) {
  std::vector<double> weights = small_integers(3600);
  std::fill_n(weights.begin(), 900, 0);  // beyond a source's first chunk
  weights[1000] = 400;
  for (const ElementType type : {ElementType::uint8, ElementType::uint16, ElementType::float32}) {
    for (const Layout layout : {Layout::rows, Layout::columns}) {
      const Stored data(pixels(3600, 100, 3), type, layout);
      const Reference reference(repeated_rows(data, weights));
      ContextOptions limited = options();
      limited.memory_limit = 700'000;
      for (const Solver solver : {Solver::lanczos, Solver::covariance}) {
        const FitOptions settings{.components = 4, .solver = solver, .weights = weights};
        EXPECT_TRUE(reference.holds_for(fit(context(), data, settings)));
        EXPECT_TRUE(reference.holds_for(fit(context().with(limited), source_of(data), settings)));
      }
    }
  }
}

TEST_P(Weights, SparseDataTakesThem) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(300, 70), {60, 190}}) {
    const std::vector<double> weights = small_integers(rows);
    Table counts = word_counts(rows, cols, 4);
    for (Index i = 0; i < rows; ++i) {
      counts(i, 3) += 1e5;
      counts(i, 4) = weights[i] > 0 ? 0.7 : 0;  // constant, and 0, in the rows that count
      counts(i, 5) = weights[i] > 0 ? 0 : 1;
    }
    ContextOptions slow_gemm = options();  // so that pairs of entries are multiplied
    for (const BackendStatus& status : {context().cpu_status(), context().cuda_status()})
      slow_gemm.profile[status.detail] = {{"gemm", 1e8}};
    for (const ElementType type : kReals) {
      const Stored dense(counts, type);
      const SparseMatrix data = sparse_of(dense);
      const bool standardize = (type == ElementType::float32) == (rows > cols);
      const Reference reference(repeated_rows(dense, weights), standardize);
      for (const Solver solver : kSolvers) {
        const FitOptions settings{
            .components = 6, .solver = solver, .standardize = standardize, .weights = weights};
        EXPECT_TRUE(reference.holds_for(fit(context(), data, settings))) << name_of(solver);
        EXPECT_TRUE(reference.holds_for(fit(context().with(slow_gemm), data, settings)))
            << name_of(solver);
        EXPECT_TRUE(reference.holds_for(fit(context(), dense, settings))) << name_of(solver);
      }
    }
  }
}

// The mean is 1.75, the weighted squares are 0.6875, and 1 - sum(w^2) is 0.625.
TEST_P(Weights, OthersAreRelative) {
  const std::vector<double> entries = {1, 1000, 2, 3};
  for (const double scale : {1.0, 1e-200, 4.5}) {
    const std::vector<double> weights = {0.5 * scale, 0, 0.25 * scale, 0.25 * scale};
    const MatrixView data = row_major(entries.data(), 4, 1);
    Accumulator accumulator(context());
    accumulator.add(data.row_range(0, 3), std::span(weights).first(3));
    accumulator.add(data.row_range(3, 1), std::span(weights).last(1));
    for (const Model& model : {fit(context(), data, {.whiten = Whitening::pca, .weights = weights}),
                               accumulator.finish({.whiten = Whitening::pca})}) {
      EXPECT_NEAR(model.mean()[0], 1.75, 1e-15);
      EXPECT_NEAR(model.explained_variance()[0], 0.6875 / 0.625, 1e-14);
      EXPECT_EQ(model.n_samples(), 3);
      EXPECT_NEAR(model.transform(data)(0, 0), -0.75 / std::sqrt(1.1), 1e-14);
    }
  }
}

TEST_P(Weights, AnAccumulatorMixesChunksWithAndWithout) {
  for (const auto& [name, data] : hard_data(400, 12)) {
    std::vector<double> weights = small_integers(400);
    std::fill_n(weights.begin(), 30, 0);
    std::fill_n(weights.begin() + 200, 50, 1);
    Accumulator first(context());
    Accumulator second(context());
    const auto add = [&, all = MatrixView(data)](Accumulator& to, Index row, Index rows) {
      to.add(all.row_range(row, rows), std::span(weights).subspan(row, rows));
    };
    add(first, 0, 30);
    add(first, 30, 170);
    second.add(MatrixView(data).row_range(200, 50));
    add(second, 250, 150);
    first.merge(second);
    EXPECT_TRUE(Reference(repeated_rows(data, weights)).holds_for(first.finish())) << name;
  }
}

TEST_P(Weights, BadOnesAreRefused) {
  const Table data = gaussian(3, 2, 1);
  const auto refuses = [&](const char* words, const std::vector<double>& weights) {
    return throws<InputError>(words, [&] { fit(context(), data.view(), {.weights = weights}); });
  };
  EXPECT_TRUE(refuses("row 1 (counting from 0) is -1", {1, -1, 1}));
  EXPECT_TRUE(refuses("row 2", {1, 1, NAN}));
  EXPECT_TRUE(refuses("row 0", {HUGE_VAL, 1, 1}));
  EXPECT_TRUE(refuses("2 weights for 3 rows", {1, 1}));
  EXPECT_TRUE(refuses("not zero, but has 0", {0, 0, 0}));
  EXPECT_TRUE(refuses("not zero, but has 1", {0, 0.5, 0}));
  const std::vector<double> ones(3, 1);
  EXPECT_TRUE(throws<InputError>("takes no weights", [&] {
    fit_many(context(), std::vector(2, data.view()), {.weights = ones});
  }));
  const std::vector<double> one_row = {0, 5, 0};
  EXPECT_EQ(fit(context(), data.view(), {.weights = one_row}).report().rank, 0);
}

RUN_ON_EVERY_TARGET(Weights);

}  // namespace
}  // namespace gpupca::test
