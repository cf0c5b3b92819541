// Our side of the comparison scripts. For each line on standard input it fits once and prints one
// line of JSON, so that a script can take turns between us and the peers. It needs no codec.

#include <CLI/CLI.hpp>
#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/device_data.hpp"
#include "bench/face_like.hpp"
#include "gpupca/gpupca.hpp"
#include "io/base/names.hpp"

namespace gpupca::bench {
namespace {

Index bytes_in(MatrixView data) { return data.rows * data.cols * size_of(data.type); }

/// The entries are the file's last bytes, so a C-ordered .npy file will do.
void read_entries(const std::string& path, MutableView data) {
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(-bytes_in(data), std::ios::end)
           .read(static_cast<char*>(data.data), bytes_in(data))) {
    throw FileError(path + " is missing or too short");
  }
}

nlohmann::json describe(const Model& model, std::chrono::duration<double> time) {
  const Report& report = model.report();
  nlohmann::json result = {
      {"seconds", time.count()},         {"solver", name_of(report.solver)},
      {"reason", report.reason},         {"products", report.products},
      {"peak_bytes", report.peak_bytes}, {"variances", model.parts().explained_variance}};
  for (const StageTime& stage : report.stages) result["stages"][stage.name] = stage.seconds;
  return result;
}

int run(int argc, char** argv) {
  std::string path;
  std::string type;
  Index rows = 0;
  Index cols = 0;
  double k = 0;
  int threads = 0;
  std::string backend = "auto";
  std::string solver = "auto";
  bool generate = false;
  bool flat = false;
  bool resident = false;
  CLI::App app("Times one fit for each line of standard input.");
  app.add_option("file", path, "Row-major entries")->required();
  app.add_option("rows", rows)->required();
  app.add_option("columns", cols)->required();
  app.add_option("type", type)->required();
  app.add_option("k", k, "A count, or a fraction of the variance")->required();
  app.add_option("--backend", backend);
  app.add_option("--solver", solver);
  app.add_option("--threads", threads);
  app.add_flag("--generate", generate, "Write face-like data to the file first");
  app.add_flag("--flat", flat, "Generate white noise");
  app.add_flag("--on-device", resident, "Start from the GPU's memory");
  CLI11_PARSE(app, argc, argv);

  Matrix host(io::named(io::kElementTypes, type), rows, cols);
  if (generate) {
    fill_face_like(host.mutable_view(), flat);
    std::ofstream(path, std::ios::binary)
        .write(static_cast<const char*>(host.view().data), bytes_in(host));
  }
  read_entries(path, host.mutable_view());
  const DeviceData data = resident ? copied_to_device(host) : DeviceData{{}, host};
  const Components components = k < 1 ? Components::variance(k) : static_cast<Index>(k);

  std::optional<Context> context;  // opened within the first fit's time, which is the cold one
  for (std::string line; std::getline(std::cin, line);) {
    const auto start = std::chrono::steady_clock::now();
    if (!context)
      context.emplace(
          ContextOptions{.backend = io::named(io::kBackends, backend), .threads = threads});
    const Model model = fit(*context, data.view,
                            {.components = components, .solver = io::named(io::kSolvers, solver)});
    std::cout << describe(model, std::chrono::steady_clock::now() - start) << std::endl;
  }
  return 0;
}

}  // namespace
}  // namespace gpupca::bench

int main(int argc, char** argv) try {
  return gpupca::bench::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
