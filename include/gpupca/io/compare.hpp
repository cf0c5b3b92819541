#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "gpupca/io/model_file.hpp"

namespace gpupca::io {

/// A model file, or any .npz with `mean`, `components` (a row or a column each) and perhaps
/// `explained_variance`. What such a file lacks is 0 in the model.
GPUPCA_API SavedModel load_model_to_compare(const std::filesystem::path& path,
                                            const Context& context = {});

/// How two models differ in the components that both have. Signs do not count.
struct Comparison {
  Index components = 0;
  double mean_distance = 0;  ///< |mean a - mean b|
  /// |a - b| / max(a, b) for each variance; empty if a model has none and there is no data.
  std::vector<double> variance_differences;
  std::vector<double> component_angles;  ///< between the components of one number, in degrees
  std::vector<double> principal_angles;  ///< between the two spans, in degrees, ascending

  /// Frobenius norms over all the data.
  struct Reconstructions {
    double data = 0;
    double gap = 0;      ///< between the two reconstructions
    double error_a = 0;  ///< between the data and each reconstruction
    double error_b = 0;
  };
  std::optional<Reconstructions> reconstructions;
};

/// `data`, if not empty, has a's features.
GPUPCA_API Comparison compare(const Context& context, const SavedModel& a, const SavedModel& b,
                              MatrixView data = {});

}  // namespace gpupca::io
