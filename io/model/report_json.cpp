#include "io/model/report_json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "gpupca/io/model_file.hpp"
#include "io/base/names.hpp"

namespace gpupca::io {

using Json = nlohmann::ordered_json;

std::string report_json(const Model& model) {
  const Report& report = model.report();
  Json stages = Json::object();
  for (const StageTime& stage : report.stages) stages[stage.name] = stage.seconds;
  const Json json = {{"backend", name_of(report.backend)},     {"solver", name_of(report.solver)},
                     {"precision", name_of(report.precision)}, {"reason", report.reason},
                     {"n_samples", model.n_samples()},         {"n_features", model.n_features()},
                     {"n_components", model.n_components()},   {"rank", report.rank},
                     {"max_residual", report.max_residual},    {"products", report.products},
                     {"peak_bytes", report.peak_bytes},        {"stages", stages},
                     {"seconds", {{"fit", report.seconds}}}};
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
  return report;
} catch (const Json::exception& error) {
  throw FileError(fmt::format("its report is damaged ({})", error.what()));
}

}  // namespace gpupca::io
