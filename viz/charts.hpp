#pragma once

#include "gpupca/outliers.hpp"
#include "viz/drawing.hpp"

/// The report's plots.
namespace gpupca::io::detail {

/// Two of these fit side by side on a page, and one on a phone.
inline constexpr double kChartWidth = 420;

/// Each component's fraction of the variance.
Drawing scree_chart(const Model& model);
Drawing cumulative_chart(const Model& model);

/// The features' places on an axis of wavelengths or the like, if they lie on one.
std::optional<std::vector<double>> spectral_axis(const SavedModel& saved);
/// One component's coefficients along that axis.
Drawing loading_curve(const Model& model, Index component, const std::vector<double>& axis);
/// One component's largest coefficients.
Drawing loading_bars(const Model& model, Index component, const std::vector<std::string>& names);

/// The first two columns of the data's `scores`. With `has_arrows`, also the leading features'
/// correlations with them.
Drawing biplot(const SavedModel& saved, const Data& data, MatrixView scores, bool has_arrows,
               double width);
/// Q against T2, with their limits.
Drawing outlier_chart(const Data& data, const Outliers& outliers, double width);

}  // namespace gpupca::io::detail
