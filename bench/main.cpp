#include <benchmark/benchmark.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <span>
#include <sstream>

#include "apps/option_values.hpp"
#include "apps/program.hpp"
#include "apps/steps.hpp"
#include "bench/face_like.hpp"
#include "bench/measurement.hpp"
#include "io/base/names.hpp"
#include "workloads.hpp"

namespace gpupca::bench {
namespace {

constexpr std::array kGeneratedTypes = {ElementType::uint8, ElementType::uint16,
                                        ElementType::float32, ElementType::float64};

struct Settings {
  std::vector<std::string> names;
  std::string input;
  std::string components;
  std::string profile;
  std::string new_profile;
  int threads = 0;
  bool sweeps = false;
  double seconds = 4;
  bool solvers = false;
  bool stages = false;
  bool json = false;
};

/// A line of workloads.txt.
struct Workload {
  std::string name;
  Index rows = 0;
  Index cols = 0;
  std::string type;
  std::string components;
  std::string note;
};

Workload parse_workload(const std::string& line) {
  Workload work;
  std::istringstream fields(line);
  if (!(fields >> work.name >> work.rows >> work.cols >> work.type >> work.components))
    throw InputError("'" + work.name + "' is not a workload's name, or ROWS,COLUMNS,TYPE,K");
  fields >> work.note;
  if (work.components == "all") work.components = std::to_string(std::min(work.rows, work.cols));
  return work;
}

std::vector<Workload> chosen_workloads(const std::vector<std::string>& names) {
  std::vector<Workload> known;
  std::istringstream lines(kWorkloads);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) known.push_back(parse_workload(line));
  }
  std::vector<Workload> chosen;
  for (const std::string& name : names) {
    const auto found = std::find_if(known.begin(), known.end(),
                                    [&](const Workload& work) { return work.name == name; });
    std::string fields = name;
    std::replace(fields.begin(), fields.end(), ',', ' ');
    chosen.push_back(found != known.end() ? *found : parse_workload(fields.insert(0, name + " ")));
  }
  std::erase_if(known, [](const Workload& work) { return work.note != "any"; });
  return names.empty() ? known : chosen;
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unnamed processor";
}

/// Adds the backend's places to the plan, and describes it.
Json add_backend(Plan& plan, const Context& context, const std::string& detail) {
  const Ceilings found = measure_ceilings(context);
  if (context.options().backend == BackendKind::cpu) {
    plan.places.push_back({"cpu", context, false, found});
  } else {
    plan.places.push_back({"cuda from host", context, false, found});
    plan.places.push_back({"cuda on device", context, true, found});
  }
  return {{"detail", detail},
          {"ceilings",
           {{"gemm_float32", found.gemm_float32},
            {"gemm_float64", found.gemm_float64},
            {"gemm_bytes", found.gemm_bytes},
            {"bandwidth", found.bandwidth},
            {"upload", found.upload}}}};
}

/// The context's threads, and with a sweep each power of two below them.
std::vector<Context> cpu_contexts(const Settings& settings) {
  ContextOptions options{BackendKind::cpu, settings.threads};
  if (!settings.profile.empty()) options.profile = io::load_profile(settings.profile);
  std::vector<Context> contexts = {Context(options)};
  for (options.threads = 1; settings.sweeps && options.threads < contexts[0].threads();
       options.threads *= 2)
    contexts.insert(contexts.begin() + 1, contexts[0].with(options));
  return contexts;
}

Context on_gpu(const Context& context) {
  ContextOptions options = context.options();
  options.backend = BackendKind::cuda;
  return context.with(options);
}

void save_profile(const Settings& settings) {
  const std::vector<Context> contexts = cpu_contexts(settings);
  Profile profile;
  for (const Context& context : contexts)
    profile[context.cpu_status().detail] = measure_rates(context);
  if (const BackendStatus cuda = contexts[0].cuda_status(); cuda.available)
    profile[cuda.detail] = measure_rates(on_gpu(contexts[0]));
  io::save_profile(settings.new_profile, profile);
  for (const auto& entry : profile) std::cout << "measured " << entry.first << '\n';
}

Json survey_machine(const Settings& settings, Plan& plan) {
  const std::vector<Context> contexts = cpu_contexts(settings);
  const Context& context = contexts[0];
  app::Stopwatch watch;
  const BackendStatus cuda = context.cuda_status();
  const double start_seconds = watch.lap();
  Json machine = {{"version", version()},
                  {"processor", processor_name()},
                  {"memory_bytes", machine_memory()},
                  {"cpu", add_backend(plan, context, context.cpu_status().detail)},
                  {"cuda", {{"detail", cuda.detail}}}};
  for (const Context& fewer : std::span(contexts).subspan(1)) {
    const std::string name =
        "cpu, " + std::to_string(fewer.threads()) + (fewer.threads() == 1 ? " thread" : " threads");
    plan.places.push_back({name, fewer, false, measure_ceilings(fewer)});
  }
  if (cuda.available) {
    machine["cuda"] = add_backend(plan, on_gpu(context), cuda.detail);
    machine["cuda"]["start_seconds"] = start_seconds;
  }
  return machine;
}

void run(const Settings& settings) {
  const bool generates = settings.input.empty();
  const std::vector<Workload> workloads =
      generates ? chosen_workloads(settings.names) : std::vector<Workload>();
  const io::Data own = generates ? io::Data() : io::load_data(settings.input);
  Plan plan{{}, {io::kSolvers.begin(), io::kSolvers.end()}, settings.seconds};
  if (!settings.solvers) plan.solvers.resize(1);
  Json all = {{"machine", survey_machine(settings, plan)}, {"workloads", Json::array()}};
  if (!settings.json) {
    print_machine(all["machine"]);
    print_heading();
  }
  const auto add = [&](const std::string& name, MatrixView data, const std::string& usual_k) {
    const std::string& k = settings.components.empty() ? usual_k : settings.components;
    all["workloads"].push_back(measure(plan, name, data, app::parse_components(k)));
    if (!settings.json) print_workload(all["workloads"].back(), settings.stages);
  };
  for (const Workload& work : workloads) {
    Matrix data(io::named(kGeneratedTypes, work.type), work.rows, work.cols);
    fill_face_like(data.mutable_view(), work.note == "flat");
    add(work.name + " (generated)", data, work.components);
  }
  if (!generates) {
    const Matrix packed(own.view, own.view.type);
    add(settings.input, packed,
        std::to_string(std::min({Index{50}, own.view.rows, own.view.cols})));
  }
  if (settings.json) std::cout << all.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void add_options(CLI::App& app, Settings& settings) {
  CLI::Option* names = app.add_option("workloads", settings.names,
                                      "ar, lfw60, orl, fashion, lfw and lfw-large (the default), "
                                      "huge, tall, or ROWS,COLUMNS,TYPE,K[,flat]");
  app.add_option("--input", settings.input, "Your own data, as gpupca fit reads it without options")
      ->excludes(names);
  app.add_option("-k,--components", settings.components,
                 "As in gpupca fit (the workload's, or 50)");
  app.add_flag("--solvers", settings.solvers, "Also time each solver that would not take minutes");
  app.add_flag("--stages", settings.stages, "Show each stage beside the ceiling that binds it");
  app.add_option("--seconds", settings.seconds, "The least time for each row (4)")
      ->check(CLI::Range(1e-3, 3600.0));
  app.add_option("--threads", settings.threads, "CPU threads (all)");
  app.add_flag("--sweep-threads", settings.sweeps, "Also take 1, 2, 4, ... threads");
  CLI::Option* profile =
      app.add_option("--profile", settings.profile, "Plan with this profile's rates")
          ->type_name("FILE");
  app.add_option("--save-profile", settings.new_profile,
                 "Only measure the rates that the planner needs, and save them as JSON")
      ->type_name("FILE")
      ->excludes(names)
      ->excludes(profile)
      ->excludes("--input");
  app.add_flag("--json", settings.json, "Print one JSON object, with the stages");
  app.footer("Example:\n  gpupca-bench --input faces/ -k 150 --solvers --stages");
}

}  // namespace
}  // namespace gpupca::bench

int main(int argc, char** argv) try {
  gpupca::bench::Settings settings;
  CLI::App app("Times gpupca's fit on this machine's CPU and GPU.");
  gpupca::bench::add_options(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : gpupca::app::kBadInput;
  }
  int only_the_name = 1;
  benchmark::Initialize(&only_the_name, argv);
  settings.new_profile.empty() ? gpupca::bench::run(settings)
                               : gpupca::bench::save_profile(settings);
} catch (const std::exception& error) {
  std::cerr << "gpupca-bench: " << error.what() << '\n';
  return gpupca::app::exit_status_of(error);
}
