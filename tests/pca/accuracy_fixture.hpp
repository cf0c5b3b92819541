#pragma once

#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/transfers.hpp"
#include "tests/support/contract_check.hpp"
#include "tests/support/targets.hpp"

namespace gpupca::test {

inline constexpr std::array kSolvers = {Solver::automatic, Solver::covariance, Solver::gram,
                                        Solver::lanczos,   Solver::svd,        Solver::randomized};

inline Table changed(const Table& data,
                     const std::function<double(double entry, Index col)>& change) {
  return tabulate(data.rows(), data.cols(),
                  [&](Index i, Index j) { return change(data(i, j), j); });
}

inline bool has_outcome(const Report& report, Outcome outcome) {
  return std::ranges::count(report.attempts, outcome, &Attempt::outcome) > 0;
}

class Accuracy : public OnEveryTarget {
 protected:
  /// Every solver but those whose square matrix would have the order of a very long side.
  void check(MatrixView data, std::initializer_list<Index> counts, bool standardize = false) {
    const Reference reference(data, standardize);
    for (const Index k : counts) {
      for (const Solver solver : kSolvers) {
        if ((solver == Solver::gram && data.rows > 1500) ||
            (solver == Solver::covariance && data.cols > 1500))
          continue;
        const Model model =
            fit(context(), data, {.components = k, .solver = solver, .standardize = standardize});
        EXPECT_EQ(model.n_components(), k);
        EXPECT_TRUE(reference.holds_for(model)) << name_of(solver) << " on " << data.rows << " x "
                                                << data.cols << " " << name_of(data.type);
      }
    }
  }

  /// For tests of the route, which depends on the threads. A GPU is also told that float64 is slow
  /// on it: otherwise nothing else would pay on data this small.
  Context with_two_threads() {
    ContextOptions options = context().options();
    options.threads = 2;
    if (!on_cpu())
      options.profile[context().cuda_status().detail] = {
          {"gemm", 1e12}, {"step seconds", 3e-5}, {"float64 slowdown", 32}};
    return context().with(options);
  }

  /// With two threads, and from the backend's own memory: a device multiplies data that it is sent
  /// while it arrives, before it can know a grid.
  Model fit_in_place(MatrixView data, const FitOptions& settings) {
    const BackendGuard guard(context(), options().backend);
    Workspace ws(guard.backend(), {});
    return fit(with_two_threads(), make_resident(ws, data).view, settings);
  }

  void check_both_precisions(const Table& data, std::initializer_list<Index> counts) {
    for (const ElementType type : kReals) check(Stored(data, type), counts);
  }
};

}  // namespace gpupca::test
