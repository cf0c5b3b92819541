#include "core/pca/results.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "core/data/products.hpp"
#include "core/pca/decomposition.hpp"
#include "core/runtime/backend_choice.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

/// The sum of the eigenvalues left out, in the data set's units.
double unexplained(Workspace& ws, Dataset& data, const Decomposition& found,
                   const Request& request) {
  const Index count = std::ssize(found.values);
  if (count >= request.selection.rank_limit() || found.report.rank < count) return 0;
  const double rest = data.total() - std::accumulate(found.values.begin(), found.values.end(), 0.0);
  if (data.form() == Form::scatter)
    return request.contract.is_beyond_rank(rest, found.values[0]) ? 0 : rest;
  // The difference inherits the error of the largest eigenvalues; where it is small, measure it.
  bool is_large = rest >= std::max(3e4 * epsilon_of(found.report.precision), 1e-6) * data.total();
  ws.ranks().broadcast(is_large);
  if (is_large) return rest;
  ws.timer().begin("noise");
  const Buffer components = ws.copy(found.components, ElementType::float64);
  const double measured = unexplained_squares(ws, data.centered(ElementType::float64), components);
  return request.contract.is_beyond_rank(measured, found.values[0]) ? 0 : measured;
}

/// The ranks' results may differ in their last bits; all take the first one's.
void broadcast_model(const Collectives& ranks, ModelParts& parts) {
  ranks.broadcast_entries(parts.components.mutable_view());
  for (std::vector<double>* values :
       {&parts.mean, &parts.mean_remainder, &parts.scale, &parts.singular_values,
        &parts.explained_variance, &parts.explained_variance_ratio}) {
    ranks.broadcast(*values);
  }
  ranks.broadcast(parts.noise_variance);
}

}  // namespace

Matrix download(Workspace& ws, MatrixView vectors, ElementType type) {
  Matrix matrix(type, vectors.rows, vectors.cols);
  copy_out(ws, vectors, matrix.mutable_view());
  return matrix;
}

std::vector<double> fix_signs(MutableView components) {
  std::vector<double> signs(components.rows, 1);
  with_real_type(components.type, [&]<class T>(T) {
    for (Index i = 0; i < components.rows; ++i) {
      T* row = components.at<T>(i);
      T largest = 0;
#pragma omp simd reduction(max : largest)
      for (Index j = 0; j < components.cols; ++j) {
        const T size = std::abs(row[j]);
        largest = size > largest ? size : largest;
      }
      const double least = largest * (1 - 1e-3);
      T* end = row + components.cols;
      if (*std::find_if(row, end - 1, [&](T entry) { return std::abs(entry) >= least; }) < 0) {
        std::transform(row, end, row, std::negate<>());
        signs[i] = -1;
      }
    }
  });
  return signs;
}

void require_in_range(double largest, ElementType type, std::string_view what) {
  using Limits = std::numeric_limits<float>;
  if (type == ElementType::float64 || largest == 0) return;
  if (largest > Limits::max() || largest < Limits::min()) {
    throw InputError(text("the largest ", what, ", ", largest,
                          ", is beyond float32; rescale the data or pass it as float64"));
  }
}

ModelParts fit_loaded(Workspace& ws, Loaded& loaded, const Request& request) {
  const Decomposition found = decompose(ws, loaded, request);
  Dataset& data = loaded.data;
  const ElementType type = request.contract.result_type();
  const Index count = std::ssize(found.values);
  const double per_variance = 1 / squared(data.unit()) / to_double(data.samples() - 1);
  const double total_variance = data.total() * per_variance;
  require_in_range(count > 0 ? found.values[0] * per_variance : total_variance, type, "variance");

  ModelParts parts;
  parts.n_samples = data.samples();
  for (const double value : found.values) {
    parts.singular_values.push_back(rounded_to(type, std::sqrt(value) / data.unit()));
    parts.explained_variance.push_back(rounded_to(type, value * per_variance));
    const double ratio = value > 0 ? std::min(1.0, value / data.total()) : 0;
    parts.explained_variance_ratio.push_back(rounded_to(type, ratio));
  }
  if (const Index left_out = request.selection.most() - count; left_out > 0 && data.total() > 0) {
    parts.noise_variance =
        unexplained(ws, data, found, request) * per_variance / to_double(left_out);
  }
  ws.timer().begin("output");
  const Table mean = centering_terms(data.shift(), data.rest(), {}, type);
  parts.mean = mean.row(Centered::kShift);
  parts.mean_remainder = mean.row(Centered::kRest);
  if (request.preparation == Preparation::standardize) parts.scale = data.deviation();
  parts.components = download(ws, found.components, type);
  fix_signs(parts.components.mutable_view());
  parts.report = found.report;
  return parts;
}

Model fit_request(const Context& context, const Request& request, Whitening whiten,
                  const Collectives& ranks) {
  ModelParts parts;
  const auto work = [&](Workspace& ws) {
    Loaded loaded = load(ws, request);
    parts = fit_loaded(ws, loaded, request);
    return std::move(parts.report);
  };
  parts.report = run_on_best_backend(context, request, work, ranks);
  parts.whiten = whiten;
  broadcast_model(ranks, parts);
  return Model(std::move(parts), context);
}

}  // namespace gpupca::detail
