#pragma once

#include <filesystem>
#include <optional>

#include "gpupca/gpupca.hpp"

namespace gpupca::app {

/// The command line, parsed. Each command reads the fields that it has options for.
struct Arguments {
  std::filesystem::path model;
  std::filesystem::path input;
  std::filesystem::path output;
  ContextOptions context;
  FitOptions fit;
  std::optional<Index> pictures;
  bool json = false;
};

using Command = void (*)(const Arguments&);

void run_fit(const Arguments& arguments);
void run_transform(const Arguments& arguments);
void run_inverse(const Arguments& arguments);
void run_reconstruct(const Arguments& arguments);
void run_eigenfaces(const Arguments& arguments);
void run_info(const Arguments& arguments);

}  // namespace gpupca::app
