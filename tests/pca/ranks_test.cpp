// Fits over several ranks, which are threads here. tests/command runs real ones.

#include <barrier>
#include <cmath>
#include <cstring>
#include <thread>

#include "tests/support/contract_check.hpp"
#include "tests/support/gaps.hpp"
#include "tests/support/hard_data.hpp"
#include "tests/support/sparse_data.hpp"
#include "tests/support/targets.hpp"
#include "tests/support/weights.hpp"

namespace gpupca::test {
namespace {

struct Board {
  explicit Board(int size) : posted(size), all_here(size) {}

  std::vector<std::vector<std::byte>> posted;
  std::barrier<> all_here;
};

class ThreadRank final : public Communicator {
 public:
  ThreadRank(Board& board, int rank) : board_(board), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(board_.posted.size()); }

  void sum(std::span<double> values) override {
    post(std::as_bytes(values));
    std::fill(values.begin(), values.end(), 0);
    for (const auto& bytes : board_.posted) {
      const auto* theirs = reinterpret_cast<const double*>(bytes.data());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += theirs[i];
    }
    board_.all_here.arrive_and_wait();
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    post(bytes);
    std::copy_n(board_.posted[root].begin(), bytes.size(), bytes.begin());
    board_.all_here.arrive_and_wait();
  }

  Index bytes_exchanged = 0;

 private:
  void post(std::span<const std::byte> bytes) {
    bytes_exchanged += std::ssize(bytes);
    board_.posted[rank_].assign(bytes.begin(), bytes.end());
    board_.all_here.arrive_and_wait();
  }

  Board& board_;
  int rank_;
};

void on_ranks(int size, const std::function<void(ThreadRank&)>& work) {
  Board board(size);
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadRank mine(board, rank);
      work(mine);
    });
  }
}

class Ranks : public OnEveryTarget {
 protected:
  /// Rank 1 has the target's backend and the others the CPU, as on unequal machines.
  Context context_of(const Communicator& ranks) {
    return ranks.rank() == 1 ? context() : Context({.backend = BackendKind::cpu, .threads = 1});
  }

  /// Rank 0 has nothing, rank 1 few rows, and rank 2 reads its rows from a source.
  Model fit_shards(MatrixView data, const FitOptions& options, Index limit = 0) {
    std::vector<std::optional<Model>> models(3);
    on_ranks(3, [&](Communicator& ranks) {
      const int rank = ranks.rank();
      const Context small({.backend = BackendKind::cpu, .threads = 1, .memory_limit = limit});
      models[rank] = rank == 2
                         ? fit(small, ranks, source_of(data.row_range(7, data.rows - 7)), options)
                         : fit(context_of(ranks), ranks,
                               rank == 0 ? MatrixView() : data.row_range(0, 7), options);
    });
    for (const auto& model : models) {
      EXPECT_EQ(largest_difference(model->components(), models[0]->components()), 0);
      EXPECT_EQ(model->parts().explained_variance, models[0]->parts().explained_variance);
      EXPECT_EQ(model->parts().mean, models[0]->parts().mean);
    }
    return *models[1];
  }
};

TEST_P(Ranks, MissingValuesAreDroppedOrImputedTogether) {
  const Table data = with_gaps(noisy_rank_3(90, 14, 0.2));
  for (const Missing missing : {Missing::drop, Missing::impute}) {
    const FitOptions settings{.components = 3, .missing = missing};
    const Model alone = fit(context(), data.view(), settings);
    const Model together = fit_shards(data.view(), settings);
    EXPECT_LT(largest_difference(together.components(), alone.components()), 1e-8);
    EXPECT_EQ(together.report().gaps.dropped_rows, alone.report().gaps.dropped_rows);
    EXPECT_EQ(together.report().gaps.filled_cells, alone.report().gaps.filled_cells);
  }
}

TEST_P(Ranks, EverySolverGivesEveryRankOneModelWithinTheContract) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(400, 60), {40, 150}}) {
    for (const auto& [name, data] : hard_data(rows, cols)) {
      const Reference reference(data);
      for (const Solver solver : {Solver::automatic, Solver::covariance, Solver::gram,
                                  Solver::lanczos, Solver::svd, Solver::randomized}) {
        const Model model = fit_shards(data, {.components = 12, .solver = solver});
        EXPECT_TRUE(reference.holds_for(model)) << name << ", " << name_of(solver);
      }
      const double noise = fit(context(), data, {.components = 3}).noise_variance();
      EXPECT_NEAR(fit_shards(data, {.components = 3}).noise_variance(), noise, 1e-4 * noise);
    }
  }
}

TEST_P(Ranks, ShardsMayBeSparse) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(300, 50), {40, 120}}) {
    Table dense = word_counts(rows, cols, 3);
    for (Index i = 0; i < rows; ++i) dense(i, 4) += 1e7;
    const Reference reference(dense.view());
    for (const Solver solver :
         {Solver::automatic, Solver::covariance, Solver::gram, Solver::lanczos, Solver::svd}) {
      on_ranks(3, [&, all = rows](Communicator& ranks) {
        const SparseMatrix shard =
            ranks.rank() == 0 ? SparseMatrix()
            : ranks.rank() == 1
                ? sparse_of(dense.view().row_range(0, 7))
                : sparse_of(dense.view().row_range(7, all - 7), Compression::columns);
        EXPECT_TRUE(reference.holds_for(
            fit(context_of(ranks), ranks, shard, {.components = 6, .solver = solver})))
            << name_of(solver);
      });
    }
  }
}

TEST_P(Ranks, ShardsMayHaveWeights) {
  const Table data = word_counts(40, 60, 5);
  std::vector<double> weights = small_integers(40);
  std::fill_n(weights.begin(), 7, 0);
  const Reference reference(repeated_rows(data.view(), weights));
  for (const Solver solver : {Solver::covariance, Solver::gram, Solver::lanczos, Solver::svd}) {
    on_ranks(3, [&](Communicator& ranks) {
      const Index first = ranks.rank() == 2 ? 7 : 0;
      const MatrixView shard =
          data.view().row_range(first, std::array<Index, 3>{0, 7, 33}.at(ranks.rank()));
      const SparseMatrix sparse = sparse_of(shard);
      const FitOptions settings{.components = 6,
                                .solver = solver,
                                .weights = std::span(weights).subspan(first, shard.rows)};
      EXPECT_TRUE(reference.holds_for(fit(context_of(ranks), ranks, shard, settings)));
      EXPECT_TRUE(reference.holds_for(fit(context_of(ranks), ranks, sparse, settings)));
    });
  }
}

TEST_P(Ranks, OneRankMayStream) {
  for (const auto& [name, data] : hard_data(12'000, 24)) {
    const Model model = fit_shards(data, {.components = 5, .standardize = true}, 400'000);
    EXPECT_TRUE(Reference(data, true).holds_for(model)) << name;
  }
}

TEST_P(Ranks, AFailureOnOneRankReachesAll) {
  const Table good = gaussian(50, 8, 1);
  Table bad = good;
  bad(3, 2) = NAN;
  on_ranks(3, [&](Communicator& ranks) {
    const bool odd = ranks.rank() == 1;
    const auto fails = [&](const std::string& words, MatrixView data, Index k) {
      return throws<InputError>(words,
                                [&] { fit(context_of(ranks), ranks, data, {.components = k}); });
    };
    EXPECT_TRUE(
        fails("rank 1: the data holds NaN at row 53, column 2", (odd ? bad : good).view(), 2));
    EXPECT_TRUE(fails("rank 1 has 7 float64 features", good.view().col_range(0, odd ? 7 : 8), 2));
    EXPECT_TRUE(fails("rank 1 has other options", good.view(), odd ? 3 : 2));
    EXPECT_TRUE(fails("at least 2 samples", {}, 2));
    EXPECT_TRUE(throws<MemoryError>("rank 1: the job needs", [&] {
      fit(Context({.memory_limit = odd ? 100 : 0}), ranks, good.view());
    }));
  });
}

TEST_P(Ranks, AnyRankMayStopAtAnyStep) {
  const Table data = pixels(60, 50, 2);
  for (const Solver solver : {Solver::covariance, Solver::gram, Solver::lanczos, Solver::svd}) {
    for (const int quitter : {0, 1}) {
      on_ranks(2, [&](Communicator& ranks) {
        for (int steps = 0;; ++steps) {
          int left = steps;
          ContextOptions stopping = context_of(ranks).options();
          stopping.progress = [&](const Progress&) {
            return ranks.rank() != quitter || left-- > 0;
          };
          try {
            fit(context_of(ranks).with(stopping), ranks, data.view(),
                {.components = 2, .solver = solver});
            EXPECT_GT(steps, 3);
            return;
          } catch (const Cancelled&) {
            ASSERT_LT(steps, 200);
          }
        }
      });
    }
  }
}

TEST_P(Ranks, TrafficDoesNotGrowWithTheRows) {
  const Stored data(pixels(4000, 200, 3), ElementType::uint8);
  on_ranks(2, [&](ThreadRank& ranks) {
    fit(context_of(ranks), ranks, data, {.components = 4, .solver = Solver::covariance});
    EXPECT_LT(std::exchange(ranks.bytes_exchanged, 0), 5 * 200 * 200 + 20'000);
    const Index products =
        fit(context_of(ranks), ranks, data, {.components = 4, .solver = Solver::lanczos})
            .report()
            .products;
    EXPECT_LT(ranks.bytes_exchanged, 12 * 200 * products + 25'000);
  });
}

RUN_ON_EVERY_TARGET(Ranks);

}  // namespace
}  // namespace gpupca::test
