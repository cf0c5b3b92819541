#pragma once

#include <filesystem>
#include <optional>
#include <vector>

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
  std::filesystem::path journal;
  bool resume = false;
  int parallel = 0;
};

}  // namespace gpupca::app
