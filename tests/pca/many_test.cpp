#include <cmath>

#include "tests/support/contract_check.hpp"
#include "tests/support/hard_data.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {
namespace {

using Many = OnEveryTarget;

TEST_P(Many, EachMatrixMeetsTheContractOrHasItsOwnError) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>(70, 19), {12, 45}}) {
    for (const ElementType type : kReals) {
      std::vector<Stored> stored;
      for (const auto& [name, data] : hard_data(rows, cols))
        stored.emplace_back(table_of(data), type);
      stored.emplace_back(Table(rows, cols), type, Layout::scattered);
      Table bad = gaussian(rows, cols, 1);
      bad(5, 6) = NAN;
      stored.emplace(stored.begin() + 2, bad, type);
      const std::vector<MatrixView> stack(stored.begin(), stored.end());
      // With fewer than two matrices for each thread, they would be fitted one after another.
      const Context two_threads =
          context().with({.backend = this->options().backend, .threads = 2});
      for (const FitOptions& options : {FitOptions{.components = 10},
                                        {},
                                        {Components::variance(0.9), {}, {}, true},
                                        {.components = 3, .solver = Solver::svd}}) {
        const std::vector<FitOutcome> outcomes = fit_many(two_threads, stack, options);
        ASSERT_EQ(outcomes.size(), stack.size());
        EXPECT_TRUE(
            throws<InputError>("row 5, column 6", [&] { static_cast<void>(outcomes[2].value()); }));
        for (std::size_t i = 0; i < stack.size(); ++i) {
          if (i == 2) continue;
          const Model& model = outcomes[i].value();
          EXPECT_TRUE(Reference(stack[i], options.standardize).holds_for(model)) << i;
          EXPECT_EQ(model.report().backend, this->options().backend);
          EXPECT_EQ(model.report().backend_choice == BackendChoice::matrix_per_thread, on_cpu());
        }
      }
    }
  }
}

TEST_P(Many, WhatConcernsAllIsThrown) {
  const Table data = gaussian(20, 5, 2);
  std::vector<MatrixView> stack(9, data.view());
  EXPECT_TRUE(fit_many(context(), {}).empty());
  EXPECT_TRUE(
      throws<InputError>("cannot find 6", [&] { fit_many(context(), stack, {.components = 6}); }));
  ContextOptions stopping = options();
  stopping.progress = [](const Progress&) { return false; };
  EXPECT_THROW(fit_many(context().with(stopping), stack), Cancelled);
  stack[4].rows = 19;
  EXPECT_TRUE(throws<InputError>("matrix 4 differs", [&] { fit_many(context(), stack); }));
}

RUN_ON_EVERY_TARGET(Many);

}  // namespace
}  // namespace gpupca::test
