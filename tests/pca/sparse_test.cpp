// Fits of sparse data, and what a model computes from it.

#include "core/backend/host_backend.hpp"
#include "core/data/sparse_statistics.hpp"
#include "core/plan/planner.hpp"
#include "tests/pca/accuracy_fixture.hpp"
#include "tests/support/sparse_data.hpp"

namespace gpupca::test {
namespace {

class Sparse : public OnEveryTarget {};

/// Counts, and what makes implicit centering hard.
Table hard_sparse(Index rows, Index cols, int trial) {
  Table data = word_counts(rows, cols, 400 + trial);
  const Table noise = gaussian(rows, 1, 500 + trial);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      double& x = data(i, j);
      switch (trial % 7) {
        case 1:
          x = j == 3 ? 1e6 + std::round(4 * noise(i, 0)) : j == 4 ? 0.1 : x;
          break;                                                       // large means
        case 2: x = j == 0 && i != 5 ? 300 + x : x; break;             // the same, but for one zero
        case 3: x *= std::pow(10.0, -0.2 * to_double(j % 40)); break;  // a steep spectrum
        case 4: x = j % 2 == 1 ? data(i, j - 1) : i >= 20 ? data(i - 20, j) : x; break;  // low rank
        case 5: x = j == i % cols ? 1 : 0; break;  // one-hot, with equal values
        case 6: x *= trial % 2 == 0 ? 1e-15 : 1e15; break;
        default: break;
      }
    }
  }
  return data;
}

TEST_P(Sparse, EverySolverMeetsTheContract) {
  const char* more = std::getenv("GPUPCA_TRIALS");
  for (int trial = 0; trial < (more != nullptr ? std::atoi(more) : 14); ++trial) {
    const bool is_tall = trial / 7 % 2 == 0;
    const Stored dense(hard_sparse(is_tall ? 300 + trial : 70, is_tall ? 90 : 250 + trial, trial),
                       kReals.at(trial % 2));
    const SparseMatrix data =
        sparse_of(dense, trial % 3 == 0 ? Compression::columns : Compression::rows);
    for (const bool standardize : {false, true}) {
      const Reference reference(dense, standardize);
      for (const Solver solver : kSolvers) {
        const Components k = solver == Solver::automatic ? Components::all()
                             : standardize               ? Components::variance(0.3)
                                                         : Components(9);
        EXPECT_TRUE(reference.holds_for(
            fit(context(), data, {.components = k, .solver = solver, .standardize = standardize})))
            << trial << " " << name_of(solver) << " " << standardize;
      }
    }
  }
}

// Dense, it would take 320 GB. Each of 40 columns has 2 j^2 in squares, and the rest have 1.
TEST_P(Sparse, MemoryIsTheEntriesAndTheBasis) {
  constexpr Index kSide = 200'000;
  const SparseMatrix data(
      Compression::rows, ElementType::float64, kSide, kSide, [](const auto& add) {
        for (Index i = 0; i < kSide; ++i) {
          i < 80 ? add(i, i / 2, (i % 2 == 0 ? 1 : -1) * std::pow(1.5, to_double(i / 2)))
                 : add(i, i, 1);
        }
      });
  const Model model = fit(context(), data, {.components = 2});
  EXPECT_NEAR(model.singular_values()[1] / std::pow(1.5, 38), std::sqrt(2.0), 1e-9);
  EXPECT_LT(model.report().peak_bytes, 2e9);
  EXPECT_NEAR(std::abs(model.transform(data)(76, 1)) / std::pow(1.5, 38), 1, 1e-6);
}

TEST(SparsePlans, CountThePairsOfAFewFullColumns) {
  // As in counts of genes or words, a few columns have nearly all the entries.
  const SparseMatrix data(Compression::rows, ElementType::float32, 600, 60'000,
                          [](const SparseMatrix::Add& add) {
                            for (Index i = 0; i < 600; ++i) {
                              for (Index j = 0; j < 200; ++j) add(i, j, to_double(1 + i * j % 7));
                            }
                          });
  DataProfile profile{.rows = 600, .cols = 60'000, .is_sparse = true, .stored = 120'000};
  const std::unique_ptr<Backend> host = make_host_backend(1);
  const auto forms_the_gram_matrix = [&] {
    const Machine machine{host->costs(), host->capabilities().products, Index{1} << 30};
    return first_plan({profile, 20}, {}, machine).method.forms_cross_product();
  };
  EXPECT_TRUE(forms_the_gram_matrix());
  measure_unevenness(data.view(), profile);
  EXPECT_EQ(profile.row_unevenness, 1);
  EXPECT_EQ(profile.column_unevenness, 300);
  EXPECT_FALSE(forms_the_gram_matrix());
}

TEST_P(Sparse, FewEntriesAreMultipliedInPairs) {
  for (const bool is_tall : {true, false}) {
    const Table noise = gaussian(3000, 2, 8);
    const Table tall = tabulate(3000, 150, [&](Index i, Index j) {
      return j == i % 150 ? noise(i, 0) : j == i * i % 149 ? 2 + noise(i, 1) : 0;
    });
    const Stored dense(is_tall ? tall : transposed(tall), ElementType::float32);
    const SparseMatrix data = sparse_of(dense);
    ContextOptions slow_gemm = options();
    for (const BackendStatus& status : {context().cpu_status(), context().cuda_status()})
      slow_gemm.profile[status.detail] = {{"gemm", 1e9}};
    for (const bool standardize : {false, true}) {
      const FitOptions settings{.solver = is_tall ? Solver::covariance : Solver::gram,
                                .standardize = standardize};
      EXPECT_TRUE(
          Reference(dense, standardize).holds_for(fit(context().with(slow_gemm), data, settings)));
    }
  }
}

TEST_P(Sparse, AnyTypesOrderAndRepeatsGiveTheSameMatrix) {
  const std::vector<std::uint8_t> values = {9, 200, 5, 100, 7, 3, 1};
  const std::vector<std::int64_t> indices = {0, 2, 0, 2, 1, 2, 0};
  const std::vector<std::int64_t> offsets = {1, 4, 4, 6, 7};  // the first entry is not part of it
  const std::vector<float> entries = {5, 0, 300, 0, 0, 0, 0, 7, 3, 1, 0, 0};
  const MatrixView dense = row_major(entries.data(), 4, 3);
  const SparseView rows = csr(values.data(), indices.data(), offsets.data(), 4, 3);
  EXPECT_TRUE(Reference(dense).holds_for(fit(context(), rows)));
  EXPECT_TRUE(Reference(dense.transposed()).holds_for(fit(context(), rows.transposed())));
  const Model model = fit(context(), dense);
  EXPECT_LT(largest_difference(model.transform(rows), model.transform(dense)), 1e-4);
  EXPECT_EQ(model.reconstruction_error(rows), model.reconstruction_error(dense));
}

TEST_P(Sparse, AModelGivesWhatItDoesForDenseRows) {
  const auto differ = [](const std::vector<double>& a, const std::vector<double>& b) {
    return largest_difference(row_major(a.data(), 1, std::ssize(a)),
                              row_major(b.data(), 1, std::ssize(b)));
  };
  for (const int trial : {0, 1}) {
    const Table dense = hard_sparse(120, 50, trial);
    for (const Whitening whiten : {Whitening::none, Whitening::pca, Whitening::zca}) {
      const Model model =
          fit(context(), dense.view(),
              {.components = 15, .whiten = whiten, .standardize = whiten == Whitening::pca});
      const SparseMatrix data = sparse_of(
          dense.view(), whiten == Whitening::pca ? Compression::columns : Compression::rows);
      EXPECT_LT(largest_difference(model.transform(data), model.transform(dense.view())), 1e-12);
      EXPECT_LT(differ(model.hotelling_t2(data), model.hotelling_t2(dense.view())), 1e-11);
      EXPECT_LT(differ(model.reconstruction_error(data), model.reconstruction_error(dense.view())),
                1e-11);
      EXPECT_LT(differ(model.log_likelihood(data), model.log_likelihood(dense.view())), 1e-11);
    }
  }
}

TEST_P(Sparse, WithoutCenteringItIsTheTruncatedSvd) {
  const Table dense = hard_sparse(150, 60, 2);
  const SparseMatrix data = sparse_of(dense.view());
  const std::vector<double> expected = singular_values(dense);
  const FitOptions settings{.components = 5, .center = false};
  for (const Model& model :
       {fit(context(), data, settings), fit(context(), dense.view(), settings)}) {
    const std::vector<double> norms = column_norms(table_of(model.transform(data)));
    for (Index i = 0; i < 5; ++i) {
      EXPECT_NEAR(model.singular_values()[i] / expected[i], 1, 5e-10);
      EXPECT_NEAR(norms[i] / expected[i], 1, 5e-10);
    }
    EXPECT_EQ(model.parts().mean, std::vector<double>(60));
  }
  EXPECT_TRUE(throws<InputError>(
      "cannot standardize", [&] { fit(context(), data, {.standardize = true, .center = false}); }));
}

TEST_P(Sparse, AnAccumulatorTakesItInPieces) {
  const Table dense = word_counts(5000, 20, 6);
  ContextOptions limited = options();
  limited.memory_limit = 2 << 20;
  Accumulator accumulator(context().with(limited));
  for (const auto& [first, count] : {std::pair<Index, Index>(0, 9), {9, 0}, {9, 4991}}) {
    const SparseMatrix chunk =
        sparse_of(dense.view().row_range(first, count), Compression::columns);
    accumulator.add(chunk);
  }
  EXPECT_TRUE(Reference(dense.view()).holds_for(accumulator.finish()));
}

TEST_P(Sparse, BrokenArraysAndEntriesAreRefused) {
  const Model model = fit(context(), gaussian(9, 3, 1).view());
  const auto refuses = [&](const char* words, std::vector<double> values, std::vector<int> indices,
                           std::vector<int> offsets) {
    SparseView view = csr(values.data(), indices.data(), offsets.data(), 3, 3);
    view.capacity = std::ssize(values);
    EXPECT_TRUE(throws<InputError>(words, [&] { fit(context(), view); }));
    EXPECT_TRUE(throws<InputError>(words, [&] { static_cast<void>(model.transform(view)); }));
    EXPECT_TRUE(
        throws<InputError>(words, [&] { static_cast<void>(model.reconstruction_error(view)); }));
    EXPECT_TRUE(throws<InputError>(words, [&] { Accumulator().add(view); }));
  };
  refuses("row 1 has the index 3", {1, 2, 3}, {0, 3, 1}, {0, 1, 2, 3});
  refuses("row 0 has the index -1", {1, 2, 3}, {1, -1, 2}, {0, 3, 3, 3});
  refuses("row 1 would have the entries from 2 to 1", {1, 2, 3}, {0, 1, 2}, {0, 2, 1, 3});
  refuses("from 2 to 4, of 3", {1, 2, 3}, {0, 1, 2}, {0, 1, 2, 4});
  refuses("NaN at row 2, column 1", {1, 2, NAN}, {0, 2, 1}, {0, 1, 2, 3});
  const Table tiny = tabulate(4, 3, [](Index i, Index j) { return i == j ? 1e-170 : 0; });
  const SparseMatrix faint = sparse_of(tiny.view());
  EXPECT_TRUE(throws<InputError>("vary too little", [&] { fit(context(), faint); }));
  const SparseMatrix nothing = sparse_of(Table(4, 3).view());
  EXPECT_EQ(fit(context(), nothing).report().rank, 0);
}

RUN_ON_EVERY_TARGET(Sparse);

}  // namespace
}  // namespace gpupca::test
