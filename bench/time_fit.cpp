// Our side of compare.py. For each line on standard input it fits once and prints one line of JSON,
// so that the script can take turns between us and the peers.

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

#include "gpupca/gpupca.hpp"
#include "gpupca/io.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: gpupca-time-fit DATA.npy K\n";
    return 2;
  }
  const gpupca::io::Data file = gpupca::io::load_data(argv[1]);
  const gpupca::Matrix data(file.view, file.view.type);  // in ordinary memory, as the peers have it
  const gpupca::Context context;
  for (std::string line; std::getline(std::cin, line);) {
    const auto start = std::chrono::steady_clock::now();
    const gpupca::Model model = gpupca::fit(context, data, {.components = std::stoll(argv[2])});
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    nlohmann::json result = nlohmann::json::parse(gpupca::io::report_json(model));
    result["seconds"] = seconds.count();
    result["variances"] = model.parts().explained_variance;
    std::cout << result << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
