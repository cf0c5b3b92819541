#include "gpupca/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/fit.hpp"

namespace gpupca {
namespace {

constexpr Index kComparedPanelEntries = 1 << 22;

double degrees(double sine, double cosine) {
  return std::atan2(sine, cosine) * 180 / std::numbers::pi;
}

double squared_difference(MatrixView a, MatrixView b) {
  double sum = 0;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < a.cols; ++j) sum += squared(a(i, j) - b(i, j));
  }
  return sum;
}

/// A model's first components in float64, without whitening.
ModelParts leading(const Model& model, Index count) {
  ModelParts parts = model.truncated(count).parts();
  parts.components = Matrix(parts.components, ElementType::float64);
  parts.whiten = Whitening::none;
  return parts;
}

/// With the same span, orthonormal to the last bit: rounding would pass for an angle.
ModelParts orthonormalized(const Context& context, ModelParts parts) {
  parts.components = truncated_svd(context, parts.components).vt;
  return parts;
}

/// |a - b| and |a + b| of unit vectors are twice the sine and cosine of half their angle.
double angle_between(MatrixView a, MatrixView b) {
  const auto length = [](MatrixView v) {
    return std::sqrt(
        std::inner_product(v.at<double>(), v.at<double>(0, v.cols), v.at<double>(), 0.0));
  };
  const double to_a = length(a) / length(b);
  double apart = 0;
  double opposed = 0;
  for (Index j = 0; j < a.cols; ++j) {
    apart += squared(a(0, j) - to_a * b(0, j));
    opposed += squared(a(0, j) + to_a * b(0, j));
  }
  return 2 * degrees(std::sqrt(std::min(apart, opposed)), std::sqrt(std::max(apart, opposed)));
}

/// The cosines are the singular values of b's part within a's span, and the sines those of the
/// rest.
std::vector<double> principal_angles(const Context& context, ModelParts a, const Matrix& b) {
  a.mean = a.mean_remainder = std::vector<double>(a.mean.size());
  a.scale.clear();
  const Model span(std::move(a), context);
  Matrix outside = span.reconstruct(b);
  double* entries = outside.mutable_view().at<double>();
  std::transform(entries, entries + b.rows() * b.cols(), b.view().at<double>(), entries,
                 std::minus<>());
  const std::vector<double> sines = truncated_svd(context, outside).s;
  const Matrix within = span.transform(b);
  std::vector<double> angles = truncated_svd(context, within).s;
  for (std::size_t i = 0; i < angles.size(); ++i)
    angles[i] = degrees(sines[angles.size() - 1 - i], angles[i]);
  return angles;
}

/// The model's own, or else those of the data's scores, or else none.
std::vector<double> variances_of(const Context& context, const ModelParts& parts, MatrixView data) {
  if (parts.explained_variance[0] > 0) return parts.explained_variance;
  if (data.rows < 2) return {};
  const Matrix scores = Model(parts, context).transform(data);
  std::vector<double> variances(scores.cols());
  for (Index i = 0; i < scores.rows(); ++i) {
    for (Index j = 0; j < scores.cols(); ++j)
      variances[j] += squared(scores(i, j)) / to_double(data.rows - 1);
  }
  return variances;
}

Comparison::Reconstructions reconstructions(const Context& context, const Model& a, const Model& b,
                                            MatrixView data) {
  Comparison::Reconstructions sums;
  const Index step = 1 + kComparedPanelEntries / data.cols;
  const double zero = 0;
  for (Index first = 0; first < data.rows; first += step) {
    context.report({"comparing", to_double(first) / to_double(data.rows)});
    const MatrixView rows = data.row_range(first, std::min(step, data.rows - first));
    const Matrix by_a = a.reconstruct(rows);
    const Matrix by_b = b.reconstruct(rows);
    sums.data += squared_difference(rows, strided(&zero, rows.rows, rows.cols, 0, 0));
    sums.gap += squared_difference(by_a, by_b);
    sums.error_a += squared_difference(rows, by_a);
    sums.error_b += squared_difference(rows, by_b);
  }
  return {std::sqrt(sums.data), std::sqrt(sums.gap), std::sqrt(sums.error_a),
          std::sqrt(sums.error_b)};
}

}  // namespace

Comparison compare(const Context& context, const Model& a, const Model& b, MatrixView data) {
  const Index features = a.n_features();
  if (b.n_features() != features)
    throw InputError(text("the models have ", features, " and ", b.n_features(), " features"));
  Comparison result;
  result.components = std::min(a.n_components(), b.n_components());
  if (result.components == 0) throw InputError("a model has no components to compare");
  const ModelParts first = leading(a, result.components);
  const ModelParts second = leading(b, result.components);

  for (Index j = 0; j < features; ++j) {
    result.mean_distance += squared((first.mean[j] - second.mean[j]) +
                                    (first.mean_remainder[j] - second.mean_remainder[j]));
  }
  result.mean_distance = std::sqrt(result.mean_distance);
  const std::vector<double> of_a = variances_of(context, first, data);
  const std::vector<double> of_b = variances_of(context, second, data);
  for (Index i = 0; i < result.components; ++i) {
    result.component_angles.push_back(angle_between(first.components.view().row_range(i, 1),
                                                    second.components.view().row_range(i, 1)));
    if (of_a.empty() || of_b.empty()) continue;
    result.variance_differences.push_back(
        of_a[i] == of_b[i] ? 0 : std::abs(of_a[i] - of_b[i]) / std::max(of_a[i], of_b[i]));
  }
  const ModelParts span_a = orthonormalized(context, first);
  const ModelParts span_b = orthonormalized(context, second);
  result.principal_angles = principal_angles(context, span_a, span_b.components);
  if (!data.empty())
    result.reconstructions =
        reconstructions(context, Model(span_a, context), Model(span_b, context), data);
  return result;
}

}  // namespace gpupca
