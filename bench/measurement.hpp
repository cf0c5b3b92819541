#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "gpupca/gpupca.hpp"

/// gpupca-bench. Its results are JSON, which the tables are printed from.
namespace gpupca::bench {

using Json = nlohmann::ordered_json;

/// A backend, and where its data starts.
struct Place {
  std::string name;
  Context context;
  bool data_on_device = false;
  Ceilings ceilings = {};
};

struct Plan {
  std::vector<Place> places;
  std::vector<Solver> solvers;
  double seconds;  ///< for each row of the table
};

/// A row for each place and solver, timed by Google Benchmark.
Json measure(const Plan& plan, const std::string& name, MatrixView data, Components components);

/// Each stage's time, and the least that the ceiling which binds it would allow.
Json stages_beside(const Ceilings& ceilings, const Model& model, MatrixView data);

void print_machine(const Json& machine);
void print_heading();
void print_workload(const Json& workload, bool with_stages);

}  // namespace gpupca::bench
