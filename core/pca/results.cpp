#include "core/pca/results.hpp"

#include <numeric>

#include "core/base/text.hpp"
#include "core/data/back_projection.hpp"
#include "core/data/refinement.hpp"
#include "core/linalg/scaling.hpp"
#include "core/pca/decomposition.hpp"

namespace gpupca::detail {
namespace {

/// The sum of the eigenvalues left out, in A's units.
double unexplained(Workspace& ws, DataMatrix& data, const Decomposition& found,
                   const Request& request) {
  const Index count = std::ssize(found.values);
  if (count >= request.selection.rank_limit() || found.report.rank < count) return 0;
  const double total = data.columns().total;
  double rest = total - std::accumulate(found.values.begin(), found.values.end(), 0.0);
  // The difference inherits the error of the largest eigenvalues, so a small one is measured
  // instead.
  if (data.profile().has_rows) {
    if (ws.ranks().all(rest >= std::max(3e4 * epsilon_of(found.report.precision), 1e-6) * total))
      return rest;
    ws.timer().begin("noise");
    rest = unexplained_squares(data, ws.copy(found.components, ElementType::float64));
  }
  return count > 0 && request.contract.is_beyond_rank(rest, found.values[0]) ? 0 : rest;
}

void require_in_range(double largest, ElementType type, std::string_view what) {
  using Limits = std::numeric_limits<float>;
  if (type == ElementType::float64 || largest == 0 ||
      (largest <= Limits::max() && largest >= Limits::min()))
    return;
  throw InputError(text("the largest ", what, ", ", largest,
                        ", is beyond float32; rescale the data or pass it as float64"));
}

/// Sets the features' scale and variances. The solvers have seen deviations of divisor n; those of
/// divisor n - 1 are larger by the root of 1 / `shrinkage`.
void describe_features(const ColumnStatistics& columns, double shrinkage, ModelParts& parts) {
  parts.feature_variance.resize(columns.squares.size());
  if (columns.preparation == Preparation::standardize) parts.scale = columns.deviation;
  for (std::size_t j = 0; j < columns.squares.size(); ++j) {
    if (columns.squares[j] == 0 || columns.factors[j] == 0) continue;
    parts.feature_variance[j] =
        shrinkage * columns.squares[j] / squared(columns.deviation[j]) / columns.degrees_of_freedom;
    if (!parts.scale.empty()) parts.scale[j] /= std::sqrt(shrinkage);
  }
}

}  // namespace

ModelParts fit_loaded(Workspace& ws, Loaded& loaded, const Request& request) {
  Decomposition found = decompose(ws, loaded, request);
  DataMatrix& data = *loaded.data;
  const ColumnStatistics& columns = data.columns();
  const ElementType type = request.contract.result_type();
  const Index count = std::ssize(found.values);
  const double top = count > 0 ? found.values[0] : columns.total;
  const double shrinkage =
      request.preparation == Preparation::standardize && request.options.ddof == 1
          ? columns.degrees_of_freedom / columns.weight
          : 1;
  const double per_unit = shrinkage * columns.variance_per_unit();

  ModelParts parts;
  Buffer left;
  if (request.left_vectors) {
    if (count > 0) require_in_range(std::sqrt(top) / columns.unit, type, "singular value");
    ws.timer().begin("back-projection");
    Random random(~request.options.seed);
    left =
        project_back(data, Side::scatter, found.components, found.values, request.contract, random)
            .vectors;
  } else {
    require_in_range(top * per_unit, type, "variance");
    if (const Index left_out = request.selection.most() - count; left_out > 0 && columns.total > 0)
      parts.noise_variance = unexplained(ws, data, found, request) * per_unit / to_double(left_out);
  }
  ws.timer().begin("output");
  // With weights too, a singular value is the deviation times the root of n_samples - 1.
  const double rescaling =
      request.left_vectors
          ? 1
          : shrinkage * to_double(columns.reported_samples - 1) / columns.degrees_of_freedom;
  for (const double value : found.values) {
    parts.singular_values.push_back(rounded_to(type, std::sqrt(value * rescaling) / columns.unit));
    parts.explained_variance.push_back(rounded_to(type, value * per_unit));
    parts.explained_variance_ratio.push_back(
        rounded_to(type, value > 0 ? std::min(1.0, value / columns.total) : 0));
  }
  const Table mean = centering_terms(columns.shift, columns.rest, {}, type);
  parts.mean = mean.row(Centered::kShift);
  parts.mean_remainder = mean.row(Centered::kRest);
  if (!request.left_vectors) describe_features(columns, shrinkage, parts);
  parts.components = Matrix(type, count, mean.cols());
  copy_out(ws, found.components, parts.components.mutable_view());
  const std::vector<double> signs = fix_signs(parts.components.mutable_view());
  if (request.left_vectors) {
    scale_rows(ws, left, signs);
    copy_out(ws, left.view().transposed(), request.left_vectors(count));
  }
  parts.n_samples = columns.reported_samples;
  parts.whiten = request.options.whiten;
  parts.report = std::move(found.report);
  return parts;
}

ModelParts fit_request(const Context& context, const Request& request, const Collectives& ranks) {
  ModelParts parts;
  const auto work = [&](Workspace& ws) {
    Loaded loaded = load(ws, request);
    parts = fit_loaded(ws, loaded, request);
    return std::move(parts.report);
  };
  parts.report = run_request(context, request, work, ranks);
  // The ranks' results may differ in their last bits, so all take the root's.
  ranks.broadcast_entries(parts.components.mutable_view());
  for (std::vector<double>* values :
       {&parts.mean, &parts.mean_remainder, &parts.scale, &parts.singular_values,
        &parts.explained_variance, &parts.explained_variance_ratio, &parts.feature_variance})
    ranks.broadcast(*values);
  ranks.broadcast(parts.noise_variance);
  return parts;
}

}  // namespace gpupca::detail
