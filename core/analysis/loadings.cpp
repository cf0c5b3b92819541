#include "gpupca/loadings.hpp"

#include <numeric>

#include "core/analysis/ranking.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "core/data/weighting.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

/// A model of format 1 does not have them, but they may follow from the rest.
std::vector<double> feature_variances(const Model& model) {
  const ModelParts& parts = model.parts();
  if (!parts.feature_variance.empty()) return parts.feature_variance;
  const double n = to_double(model.n_samples());
  std::vector<double> variances(model.n_features(), parts.scale.empty() ? 0 : n / (n - 1));
  if (!parts.scale.empty()) return variances;
  if (model.residual_variance() > 0) {
    throw InputError(
        "correlations need the features' variances, which this model does not hold; fit it again");
  }
  for (Index c = 0; c < model.n_components(); ++c) {
    for (Index j = 0; j < model.n_features(); ++j)
      variances[j] += parts.explained_variance[c] * squared(parts.components(c, j));
  }
  return variances;
}

}  // namespace

std::string_view name_of(Loading kind) {
  return std::array{"coefficients", "correlations", "contributions"}.at(static_cast<int>(kind));
}

// The covariance of feature j and score c is v_jc times the score's variance.
Matrix loadings(const Model& model, Loading kind) {
  Matrix result(model.components().view().transposed(), ElementType::float64);
  if (kind == Loading::coefficients) return result;
  const std::vector<double> variances =
      kind == Loading::correlations ? feature_variances(model) : std::vector<double>();
  for (Index j = 0; j < result.rows(); ++j) {
    for (Index c = 0; c < result.cols(); ++c) {
      double& entry = *result.mutable_view().at<double>(j, c);
      if (kind == Loading::contributions) {
        entry = 100 * squared(entry);
      } else {
        const double ratio = variances[j] > 0 ? model.explained_variance()[c] / variances[j] : 0;
        entry = std::clamp(entry * std::sqrt(ratio), -1.0, 1.0);
      }
    }
  }
  return result;
}

std::vector<Index> leading_features(const Model& model, Index component, Index count) {
  if (component < 0 || component >= model.n_components())
    throw InputError(text("the model has no component ", component, " (counting from 0)"));
  const Matrix row(model.components().view().row_range(component, 1), ElementType::float64);
  return largest_magnitudes(row.values<double>(), count);
}

std::optional<Dominant> dominant_feature(const Model& model) {
  const std::vector<double>& variances = model.parts().feature_variance;
  if (variances.size() < 2 || !model.parts().scale.empty()) return std::nullopt;
  const auto largest = std::ranges::max_element(variances);
  const double total = std::accumulate(variances.begin(), variances.end(), 0.0);
  if (!(*largest > 0.9 * total)) return std::nullopt;
  return Dominant{largest - variances.begin(), *largest / total};
}

std::optional<Dominant> dominant_sample(const Model& model, const RowSource& data,
                                        std::span<const double> weights) {
  constexpr double kNearlyAll = 0.8;
  if (!weights.empty()) checked_weights(weights, data.rows);
  if (model.n_components() == 0 || model.explained_variance_ratio()[0] <= kNearlyAll)
    return std::nullopt;
  Dominant largest;
  double total = 0;
  for_each_chunk(model.context(), model.truncated(1).whitened(Whitening::pca).transform(data),
                 [&](MatrixView scores, Index first) {
                   for (Index i = 0; i < scores.rows; ++i) {
                     const double part =
                         squared(scores(i, 0)) * (weights.empty() ? 1 : weights[first + i]);
                     total += part;
                     if (part > largest.fraction) largest = {first + i, part};
                   }
                 });
  largest.fraction *= model.explained_variance_ratio()[0] / total;
  return largest.fraction > kNearlyAll ? std::optional(largest) : std::nullopt;
}

}  // namespace gpupca
