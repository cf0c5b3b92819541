#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "apps/console.hpp"
#include "gpupca/gpupca.hpp"
#include "gpupca/io.hpp"

namespace gpupca::app {

/// The command line, parsed. Each command reads the fields that it has options for.
struct Arguments {
  std::filesystem::path model;
  std::filesystem::path other_model;
  std::filesystem::path input;
  std::filesystem::path output;
  std::filesystem::path report;
  std::filesystem::path index;
  ContextOptions context;
  FitOptions fit;
  io::LoadOptions load;
  std::vector<Index> counts;  ///< of components to reconstruct from
  std::optional<Index> pictures;
  bool json = false;
};

using Command = void (*)(const Arguments&, Console&);

void run_fit(const Arguments& arguments, Console& console);
void run_transform(const Arguments& arguments, Console& console);
void run_inverse(const Arguments& arguments, Console& console);
void run_reconstruct(const Arguments& arguments, Console& console);
void run_eigenfaces(const Arguments& arguments, Console& console);
void run_convert(const Arguments& arguments, Console& console);
void run_compress(const Arguments& arguments, Console& console);
void run_compare(const Arguments& arguments, Console& console);
void run_info(const Arguments& arguments, Console& console);

}  // namespace gpupca::app
