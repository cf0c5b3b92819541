#include "viz/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "gpupca/io/tables.hpp"
#include "viz/palette.hpp"
#include "viz/scatter.hpp"

namespace gpupca::io::detail {
namespace {

constexpr double kChartHeight = 270;
constexpr Index kMostBars = 50;
constexpr Index kMostPageMarkers = 4000;

using Ticks = PlotAxis::Ticks;

std::string component_title(const Model& model, Index component) {
  return fmt::format("PC{} ({:.1f}%)", component + 1,
                     100 * model.explained_variance_ratio()[component]);
}

std::vector<double> column_values(MatrixView matrix, Index column) {
  const Matrix values(matrix.col_range(column, 1), ElementType::float64);
  return {values.values<double>().begin(), values.values<double>().end()};
}

/// It has 0 on it.
PlotAxis axis_from_zero(std::string title, std::span<const double> values) {
  PlotAxis axis = axis_over(std::move(title), values);
  axis.least = std::min(axis.least, 0.0);
  axis.most = std::max(axis.most, 0.0);
  return axis;
}

/// The features whose covariances with the first two scores are largest, as correlations.
std::vector<Arrow> leading_arrows(const SavedModel& saved, Index count) {
  const Model two = saved.model.truncated(2);
  const bool has_variances = !two.parts().feature_variance.empty();
  const Matrix coefficients = loadings(two);
  const auto covariance = [&](Index j, Index c) {
    return coefficients(j, c) * two.singular_values()[c] / two.singular_values()[0];
  };
  const auto length = [&](Index j) { return std::hypot(covariance(j, 0), covariance(j, 1)); };
  std::vector<Index> features = indices_below(two.n_features());
  std::ranges::stable_sort(features, std::greater(), length);
  features.resize(std::min(count, two.n_features()));
  const Matrix correlations = has_variances ? loadings(two, Loading::correlations) : Matrix();
  const std::vector<std::string> names = feature_names_of(saved);
  std::vector<Arrow> arrows;
  for (const Index j : features) {
    if (length(j) == 0) break;
    arrows.push_back(has_variances ? Arrow{names[j], correlations(j, 0), correlations(j, 1)}
                                   : Arrow{names[j], covariance(j, 0), covariance(j, 1)});
  }
  return arrows;
}

/// Lengthens an axis at both ends.
void lengthen(PlotAxis& axis, double length) {
  const double more = std::max(0.0, length - (axis.most - axis.least)) / 2;
  axis.least -= more;
  axis.most += more;
}

}  // namespace

Drawing scree_chart(const Model& model) {
  const auto fractions =
      model.explained_variance_ratio().first(std::min(kMostBars, model.n_components()));
  const bool is_cut = std::ssize(fractions) < model.n_components();
  Plot plot("Scree plot",
            {is_cut ? fmt::format("component (the first {})", kMostBars) : "component", 0.4,
             to_double(std::ssize(fractions)) + 0.6, Ticks::integers},
            {"proportion of the variance", 0, 1.05 * fractions[0], Ticks::percent}, kChartWidth,
            kChartHeight);
  for (Index i = 0; i < std::ssize(fractions); ++i) {
    const Point top = plot.at(to_double(i) + 0.6, fractions[i]);
    const Point bottom = plot.at(to_double(i) + 1.4, 0);
    plot.drawing.add(rectangle({top.x, top.y, bottom.x - top.x, bottom.y - top.y}, kMainColor,
                               component_title(model, i)));
  }
  return std::move(plot.drawing);
}

Drawing cumulative_chart(const Model& model) {
  const Index k = model.n_components();
  Plot plot("Cumulative proportion of the variance",
            PlotAxis{"number of components", 0, to_double(k), Ticks::integers}.padded(0.03),
            {"cumulative proportion", 0, 1.03, Ticks::percent}, kChartWidth, kChartHeight);
  Line curve{{plot.at(0, 0)}, kMainColor, 1.8};
  double sum = 0;
  for (Index i = 0; i < k; ++i) {
    sum += model.explained_variance_ratio()[i];
    curve.points.push_back(plot.at(to_double(i + 1), sum));
    if (k <= kMostBars)
      plot.drawing.add(
          Disk{curve.points.back(), 2.5, kMainColor, fmt::format("{}: {:.1f}%", i + 1, 100 * sum)});
  }
  plot.drawing.add(std::move(curve));
  return std::move(plot.drawing);
}

// They do if their names are ascending or descending numbers, if they are a cube's bands, or if
// the first component changes little from each feature to the next.
std::optional<std::vector<double>> spectral_axis(const SavedModel& saved) {
  constexpr Index kLeastFeatures = 20;
  const Model& model = saved.model;
  const Index p = model.n_features();
  if (saved.schema.image || model.n_components() == 0) return std::nullopt;
  std::vector<double> axis;
  for (const std::string& name : saved.schema.feature_names) {
    if (const std::optional<double> number = number_in(name)) axis.push_back(*number);
  }
  const bool is_named = std::ssize(axis) == p && (std::ranges::is_sorted(axis) ||
                                                  std::ranges::is_sorted(axis, std::greater()));
  double steps = 0;
  double spread = 0;
  const std::vector<double> first = column_values(model.components().view().transposed(), 0);
  const double mean = std::accumulate(first.begin(), first.end(), 0.0) / to_double(p);
  for (Index j = 1; j < p; ++j) {
    steps += squared(first[j] - first[j - 1]);
    spread += squared(first[j] - mean);
  }
  if (!saved.schema.bands && (p < kLeastFeatures || !(is_named || steps < 0.2 * spread)))
    return std::nullopt;
  if (is_named) return axis;
  axis.resize(p);
  std::iota(axis.begin(), axis.end(), 1);
  return axis;
}

Drawing loading_curve(const Model& model, Index component, const std::vector<double>& axis) {
  const std::vector<double> values =
      column_values(model.components().view().transposed(), component);
  const std::string title = component_title(model, component);
  Plot plot("Loadings of " + title, axis_over("feature", axis),
            axis_from_zero(title, values).padded(0.05), kChartWidth, 210);
  Line curve{{}, kMainColor, 1.5};
  for (std::size_t j = 0; j < values.size(); ++j)
    curve.points.push_back(plot.at(axis[j], values[j]));
  plot.drawing.add(Line{{plot.at(axis.front(), 0), plot.at(axis.back(), 0)}, kFaintInk});
  plot.drawing.add(std::move(curve));
  return std::move(plot.drawing);
}

Drawing loading_bars(const Model& model, Index component, const std::vector<std::string>& names) {
  constexpr double kNameWidth = 130;
  const std::vector<Index> features = leading_features(model, component, 10);
  const double count = to_double(std::ssize(features));
  std::vector<double> values;
  double left = 0;
  for (const Index j : features) {
    values.push_back(model.components()(component, j));
    left = std::max(left, text_width(fitted_text(names[j], kNameWidth)) + 12);
  }
  const std::string title = "Loadings of " + component_title(model, component);
  Plot plot(title, axis_from_zero(title, values).padded(0.05), {"", 0, count, Ticks::none},
            kChartWidth, 54 + 20 * count, left);
  for (Index i = 0; i < std::ssize(features); ++i) {
    const Point top = plot.at(std::min(values[i], 0.0), count - to_double(i) - 0.15);
    const Point bottom = plot.at(std::max(values[i], 0.0), count - to_double(i) - 0.85);
    const std::string& name = names[features[i]];
    plot.drawing.add(rectangle({top.x, top.y, bottom.x - top.x, bottom.y - top.y},
                               values[i] < 0 ? kAccentColor : kMainColor,
                               fmt::format("{}: {:.4f}", name, values[i])));
    plot.drawing.add(
        Text{{left - 6, bottom.y - 3}, fitted_text(name, kNameWidth), Text::Anchor::end});
  }
  return std::move(plot.drawing);
}

// A standard deviation has the same length on both axes. A sample's projection on an arrow then
// stands for its value of that feature.
Drawing biplot(const SavedModel& saved, const Data& data, MatrixView scores, bool has_arrows,
               double width) {
  const Model& model = saved.model;
  const double height = std::max(kChartWidth, 0.72 * width);
  const std::vector<double> xs = column_values(scores, 0);
  const std::vector<double> ys = column_values(scores, 1);
  const double margin = data.schema.image ? 0.14 : 0.08;
  PlotAxis x = axis_from_zero(component_title(model, 0), xs).padded(margin);
  PlotAxis y = axis_from_zero(component_title(model, 1), ys).padded(margin);
  if (has_arrows) {
    const Box frame = Plot("", x, y, width, height).frame();
    const double x_per_y =
        model.singular_values()[0] / model.singular_values()[1] * frame.width / frame.height;
    lengthen(x, (y.most - y.least) * x_per_y);
    lengthen(y, (x.most - x.least) / x_per_y);
  }
  Scatter scatter(Plot(has_arrows ? "Biplot" : "The first two scores", x, y, width, height), xs, ys,
                  data, kMostPageMarkers);
  if (has_arrows) scatter.add_arrows(leading_arrows(saved, width > kChartWidth ? 10 : 6));
  scatter.annotate();
  return std::move(scatter).finish();
}

Drawing outlier_chart(const Data& data, const Outliers& outliers, double width) {
  const auto axis = [](std::string title, const std::vector<double>& values, double limit) {
    const double most = std::max(std::ranges::max(values), std::isfinite(limit) ? limit : 0);
    return PlotAxis{std::move(title), 0, most}.padded(0.05);
  };
  const ControlLimits limits = outliers.limits;
  const PlotAxis x = axis("T², the distance within the components", outliers.t2, limits.t2);
  const PlotAxis y = axis("Q, the squared distance from them", outliers.q, limits.q);
  Scatter scatter(Plot("Q against T²", x, y, width, std::max(380.0, 0.55 * width)), outliers.t2,
                  outliers.q, data, kMostPageMarkers);
  const Plot& plot = scatter.plot();
  if (std::isfinite(limits.t2))
    scatter.add_rule(plot.at(limits.t2, y.least), plot.at(limits.t2, y.most));
  scatter.add_rule(plot.at(x.least, limits.q), plot.at(x.most, limits.q));
  scatter.add_names(outliers.worst(10));
  return std::move(scatter).finish();
}

}  // namespace gpupca::io::detail
