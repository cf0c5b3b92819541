#pragma once

#include <optional>

#include "gpupca/model.hpp"

namespace gpupca {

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

/// The models have the same features in the same order, and so has `data` unless it is empty.
GPUPCA_API Comparison compare(const Context& context, const Model& a, const Model& b,
                              MatrixView data = {});

}  // namespace gpupca
