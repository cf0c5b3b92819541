#pragma once

/// What the components are made of, and what dominates them.

#include <optional>
#include <span>

#include "gpupca/model.hpp"

namespace gpupca {

enum class Loading {
  coefficients,   ///< the components' entries: R's `rotation` and MATLAB's `coeff`
  correlations,   ///< of each feature with each score; 0 for a constant feature
  contributions,  ///< the squared coefficients in percent, which sum to 100 for each component
};

GPUPCA_API std::string_view name_of(Loading kind);

/// p x k, in float64. Correlations need the features' variances, and throw InputError for a model
/// of format 1 that neither is standardized nor has all components.
GPUPCA_API Matrix loadings(const Model& model, Loading kind = Loading::coefficients);

/// The `count` features with the largest coefficients in one component, largest first.
GPUPCA_API std::vector<Index> leading_features(const Model& model, Index component, Index count);

/// A feature or a sample, and its fraction of the total variance.
struct Dominant {
  Index index = 0;
  double fraction = 0;
};

/// The one of several features that holds over 90% of the variance, if any.
GPUPCA_API std::optional<Dominant> dominant_feature(const Model& model);
/// The sample whose first score holds over 80% of the variance, if any. `data` and `weights` are
/// those of the fit. The data is read only if the first component explains that much.
GPUPCA_API std::optional<Dominant> dominant_sample(const Model& model, const RowSource& data,
                                                   std::span<const double> weights = {});

}  // namespace gpupca
