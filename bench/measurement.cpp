#include "bench/measurement.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "bench/device_data.hpp"
#include "core/base/arithmetic.hpp"

namespace gpupca::bench {
namespace {

constexpr int kRepetitions = 3;
constexpr double kMostOperations = 1e12;  // a solver that needs more would take minutes

struct Row {
  const Place* place;
  Solver solver;
  std::optional<Model> fastest = {};
  double first_seconds = 0;
  double seconds = HUGE_VAL;
  std::string failure = {};
};

/// Keeps the best repetition of each row, and prints nothing.
class Collector final : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(std::vector<Row>& rows) : rows_(rows) {}

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration || !run.counters.contains("row")) continue;
      double& best = rows_[static_cast<std::size_t>(run.counters.at("row"))].seconds;
      best = std::min(best, run.real_accumulated_time / to_double(run.iterations));
    }
  }

 private:
  std::vector<Row>& rows_;
};

/// A fit has finished on the GPU when it returns, so the host's clock times it.
void time_row(benchmark::State& state, Row& row, MatrixView data, Components components) try {
  const DeviceData placed =
      row.place->data_on_device ? copied_to_device(data) : DeviceData{{}, data};
  const auto run = [&] {
    const Model model = fit(row.place->context, placed.view, {components, row.solver});
    if (!row.fastest) row.first_seconds = model.report().seconds;
    if (!row.fastest || model.report().seconds < row.fastest->report().seconds) row.fastest = model;
  };
  if (!row.fastest) run();
  while (state.KeepRunning()) run();
} catch (const Error& error) {
  row.failure = error.what();
  state.SkipWithError(error.what());
}

bool is_worth_timing(Solver solver, MatrixView data) {
  const double n = to_double(data.rows);
  const double p = to_double(data.cols);
  if (solver == Solver::svd) return 10 * n * p * std::min(n, p) < kMostOperations;
  if (solver == Solver::gram) return n <= p || (n <= 2e4 && n * n * p < 2 * kMostOperations);
  if (solver == Solver::covariance) return p <= n || (p <= 2e4 && n * p * p < 2 * kMostOperations);
  return true;
}

/// The variances of a float64 fit on the CPU.
std::vector<double> reference_of(const Context& cpu, MatrixView data, Index count) {
  const RowSource widened = mapped(cpu, source_of(data), ElementType::float64, data.cols,
                                   [](MatrixView in, Index, MutableView out) {
                                     const Matrix wide(in, ElementType::float64);
                                     std::ranges::copy(wide.values<double>(), out.at<double>());
                                   });
  return fit(cpu, widened, {.components = count, .seed = 1}).parts().explained_variance;
}

/// The largest error of a variance, as a fraction of it. Those beyond the model's rank do not
/// count.
double error_of(const Model& model, const std::vector<double>& reference) {
  double largest = 0;
  for (Index i = 0; i < std::min(model.report().rank, std::ssize(reference)); ++i)
    largest = std::max(largest, std::abs(model.explained_variance()[i] / reference[i] - 1));
  return largest;
}

Json json_of(const Row& row, MatrixView data, const std::vector<double>& reference,
             double baseline) {
  Json json = {{"backend", row.place->name}, {"asked", name_of(row.solver)}};
  if (!row.failure.empty()) {
    json["failure"] = row.failure;
    return json;
  }
  const Report& report = row.fastest->report();
  json.update({{"solver", name_of(report.solver)},
               {"n_components", row.fastest->n_components()},
               {"seconds", row.seconds},
               {"first_seconds", row.first_seconds},
               {"speed_up", baseline / row.seconds},
               {"error", error_of(*row.fastest, reference)},
               {"peak_bytes", report.peak_bytes},
               {"reason", report.reason},
               {"stages", stages_beside(row.place->ceilings, *row.fastest, data)}});
  return json;
}

}  // namespace

Json measure(const Plan& plan, const std::string& name, MatrixView data, Components components) {
  const Context& cpu = plan.places[0].context;
  const Index count = fit(cpu, data, {components}).n_components();  // bad input ends the run here
  const std::vector<double> reference = reference_of(cpu, data, count);
  std::vector<Row> rows;
  for (const Place& place : plan.places) {
    for (const Solver solver : plan.solvers) {
      if (is_worth_timing(solver, data)) rows.push_back({&place, solver});
    }
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string title =
        fmt::format("{}/{}/{}", name, rows[i].place->name, name_of(rows[i].solver));
    const auto body = [&, i](benchmark::State& state) {
      time_row(state, rows[i], data, components);
      state.counters["row"] = static_cast<double>(i);
    };
    benchmark::RegisterBenchmark(title.c_str(), body)
        ->UseRealTime()
        ->MinTime(plan.seconds / kRepetitions)
        ->Repetitions(kRepetitions);
  }
  Collector collector(rows);
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();

  Json results = Json::array();
  for (const Row& row : rows) results.push_back(json_of(row, data, reference, rows[0].seconds));
  return {{"name", name},
          {"n_samples", data.rows},
          {"n_features", data.cols},
          {"type", name_of(data.type)},
          {"n_components", count},
          {"results", results}};
}

}  // namespace gpupca::bench
