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
  std::filesystem::path plot;
  std::filesystem::path sheet;
  std::filesystem::path new_input;
  std::filesystem::path new_output;
  std::filesystem::path weights;  ///< or the name of a column
  /// Unset: an error, unless the model was fitted with gaps allowed.
  std::optional<Missing> missing;
  ContextOptions context;
  FitOptions fit;
  LleOptions lle;
  DimensionOptions dimension;
  io::LoadOptions load;
  std::vector<Index> counts;     ///< of components to reconstruct from
  std::optional<Index> leading;  ///< the number of a model's components to use
  std::optional<Index> pictures;
  std::optional<Index> sheet_columns;
  std::vector<std::string> shown;  ///< the samples on a sheet
  Loading loading = Loading::coefficients;
  double alpha = 0.05;
  bool gallery = false;
  MatchOptions match = {.people = 3};
  std::string label;                 ///< of the samples that join a gallery
  std::vector<std::string> removed;  ///< the people who leave it
  bool json = false;
  bool verbose = false;
  std::filesystem::path journal;
  bool resume = false;
  int parallel = 0;

  [[nodiscard]] std::vector<std::filesystem::path> outputs() const {
    std::vector all = {output, report, index, plot, sheet, new_output};
    std::erase(all, "");
    return all;
  }
};

}  // namespace gpupca::app
