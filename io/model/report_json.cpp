#include "io/model/report_json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "gpupca/io/model_file.hpp"
#include "io/base/names.hpp"

namespace gpupca::io {

using Json = nlohmann::ordered_json;

namespace {

// Each is in its enumeration's order.
constexpr std::array kChoiceNames = {
    "requested",        "holds_the_data", "short_job",         "no_gpu",
    "estimated_faster", "gpu_failed",     "matrix_per_thread", "batch"};
constexpr std::array kArithmeticNames = {"floating_point", "exact_integer", "rounded_vectors",
                                         "rounded_data"};
constexpr std::array kOutcomeNames = {
    "accepted",          "nothing_to_solve",    "small_values_refined", "values_refined",
    "precision_too_low", "rounding_too_coarse", "mean_misjudged",       "flat_spectrum",
    "more_components",   "slow_convergence"};

template <class Enum>
Enum enumerator(std::span<const char* const> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw FileError("its report has the unknown word '" + name + "'");
  return static_cast<Enum>(found - names.begin());
}

Json attempt_json(const Attempt& attempt) {
  return {{"solver", name_of(attempt.solver)},
          {"side", attempt.gram_side ? "gram" : "scatter"},
          {"order", attempt.order},
          {"precision", name_of(attempt.precision)},
          {"arithmetic", kArithmeticNames.at(static_cast<int>(attempt.arithmetic))},
          {"block", attempt.block},
          {"outcome", kOutcomeNames.at(static_cast<int>(attempt.outcome))}};
}

Attempt parse_attempt(const Json& json) {
  return {named(kSolvers, json.at("solver").get<std::string>()),
          json.at("side") == "gram",
          json.at("order"),
          named(kPrecisions, json.at("precision").get<std::string>()),
          enumerator<Arithmetic>(kArithmeticNames, json.at("arithmetic")),
          json.at("block"),
          enumerator<Outcome>(kOutcomeNames, json.at("outcome"))};
}

}  // namespace

std::string report_json(const Model& model) {
  const Report& report = model.report();
  Json stages = Json::object();
  for (const StageTime& stage : report.stages) stages[stage.name] = stage.seconds;
  Json json = {{"backend", name_of(report.backend)},     {"solver", name_of(report.solver)},
               {"precision", name_of(report.precision)}, {"reason", report.reason},
               {"n_samples", model.n_samples()},         {"n_features", model.n_features()},
               {"n_components", model.n_components()},   {"rank", report.rank},
               {"max_residual", report.max_residual},    {"products", report.products},
               {"peak_bytes", report.peak_bytes},        {"stages", stages},
               {"seconds", {{"fit", report.seconds}}}};
  json.update({{"backend_choice", kChoiceNames.at(static_cast<int>(report.backend_choice))},
               {"gpu_error", report.gpu_error},
               {"solver_was_named", report.solver_was_named},
               {"attempts", Json::array()}});
  for (const Attempt& attempt : report.attempts) json["attempts"].push_back(attempt_json(attempt));
  if (report.gaps.dropped_rows + report.gaps.filled_cells > 0)
    json["gaps"] = gaps_json(report.gaps);
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Report detail::parse_report(std::string_view text) try {
  const Json json = Json::parse(text);
  Report report;
  report.backend = named(kBackends, json.at("backend").get<std::string>());
  report.solver = named(kSolvers, json.at("solver").get<std::string>());
  report.precision = named(kPrecisions, json.at("precision").get<std::string>());
  report.reason = json.at("reason");
  report.rank = json.at("rank");
  report.max_residual = json.at("max_residual");
  report.products = json.at("products");
  report.peak_bytes = json.at("peak_bytes");
  report.seconds = json.at("seconds").at("fit");
  for (const auto& stage : json.at("stages").items()) {
    report.stages.push_back({stage.key(), stage.value()});
  }
  if (!json.contains("attempts")) return report;  // format 1
  report.backend_choice = enumerator<BackendChoice>(kChoiceNames, json.at("backend_choice"));
  report.gpu_error = json.at("gpu_error");
  report.solver_was_named = json.at("solver_was_named");
  for (const Json& attempt : json.at("attempts")) report.attempts.push_back(parse_attempt(attempt));
  if (json.contains("gaps")) {
    const Json& gaps = json.at("gaps");
    report.gaps = {gaps.at("dropped_rows"), gaps.at("filled_cells"), gaps.at("components"),
                   gaps.at("iterations"), gaps.at("converged")};
  }
  return report;
} catch (const Json::exception& error) {
  throw FileError(fmt::format("its report is damaged ({})", error.what()));
}

}  // namespace gpupca::io
