#include "gpupca/fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/backend_choice.hpp"
#include "core/decomposition.hpp"
#include "core/input_checks.hpp"
#include "core/products.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

Matrix download(Job& job, MatrixView vectors, ElementType type) {
  Matrix matrix(type, vectors.rows, vectors.cols);
  job.read(vectors, matrix.mutable_view());
  return matrix;
}

/// Makes the first entry within 0.1% of each row's largest positive, and returns the signs applied.
/// A narrower window would let rounding choose between the two halves of a mirrored face.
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

/// The sum of the eigenvalues left out, in the data set's units.
double unexplained(Job& job, Dataset& data, const Decomposition& found, const Request& request) {
  const Index count = std::ssize(found.values);
  if (count >= request.selection.rank_limit() || found.report.rank < count) return 0;
  const double rest = data.total() - std::accumulate(found.values.begin(), found.values.end(), 0.0);
  // The difference inherits the error of the largest eigenvalues; where it is small, measure it.
  if (rest >= 3e4 * epsilon_of(found.report.precision) * data.total() &&
      rest >= 1e-6 * data.total()) {
    return rest;
  }
  job.begin_stage("noise");
  const Buffer components = job.copy(found.components, ElementType::float64);
  const double measured = unexplained_squares(job, data.centred(ElementType::float64), components);
  return request.contract.is_beyond_rank(measured, found.values[0]) ? 0 : measured;
}

ModelParts describe_fit(Job& job, Dataset& data, const Decomposition& found,
                        const Request& request) {
  const ElementType type = request.contract.result_type();
  const Index count = std::ssize(found.values);
  const double per_variance = 1 / squared(data.unit()) / real(data.samples() - 1);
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
    parts.noise_variance = unexplained(job, data, found, request) * per_variance / real(left_out);
  }
  job.begin_stage("output");
  const Table mean = centring_terms(data.shift(), data.rest(), {}, type);
  parts.mean = mean.row(Centred::kShift);
  parts.mean_remainder = mean.row(Centred::kRest);
  if (request.preparation == Preparation::standardize) parts.scale = data.deviation();
  parts.components = download(job, found.components, type);
  fix_signs(parts.components.mutable_view());
  return parts;
}

TruncatedSvd svd_into(const Context& context, MatrixView data, std::optional<MutableView> u,
                      const SvdOptions& options) {
  if (options.components.rule == Components::Rule::mle) {
    throw InputError("mle applies to a PCA, not to an SVD without centring");
  }
  Request request(data, Preparation::none, options);
  if (u) {
    const std::optional<Index> count = request.selection.fixed_count();
    if (!count) throw InputError("an SVD into the caller's memory needs a count of components");
    require_output(data, *u, *count);
    request.output = *u;
  }
  const ElementType type = request.contract.result_type();
  TruncatedSvd svd;
  svd.report = run_on_best_backend(context, request, [&](Job& job) {
    Loaded loaded = load(job, request);
    Dataset& dataset = loaded.data;
    const Decomposition found = decompose(job, loaded, request);
    svd.s.clear();
    for (const double value : found.values) {
      if (svd.s.empty())
        require_in_range(std::sqrt(value) / dataset.unit(), type, "singular value");
      svd.s.push_back(rounded_to(type, std::sqrt(value) / dataset.unit()));
    }
    job.begin_stage("back-projection");
    const MatrixView right = found.components;
    Random random(~options.seed);
    const Buffer left = project_back(job, dataset.centred(right.type), right, found.values,
                                     request.contract, random);
    job.begin_stage("output");
    svd.vt = download(job, right, type);
    scale_rows(job, left, fix_signs(svd.vt.mutable_view()));
    if (!u) svd.u = Matrix(type, data.rows, right.rows);
    job.read(left.view().transposed(), u.value_or(svd.u.mutable_view()));
    return found.report;
  });
  return svd;
}

}  // namespace

Model fit(const Context& context, MatrixView data, const FitOptions& options) {
  const Request request(data, options.standardize ? Preparation::standardize : Preparation::centre,
                        {options.components, options.solver, options.tolerance, options.seed});
  ModelParts parts;
  Report report = run_on_best_backend(context, request, [&](Job& job) {
    Loaded loaded = load(job, request);
    Dataset& dataset = loaded.data;
    const Decomposition found = decompose(job, loaded, request);
    parts = describe_fit(job, dataset, found, request);
    return found.report;
  });
  parts.report = std::move(report);
  parts.whiten = options.whiten;
  return Model(std::move(parts), context);
}

FitTransformResult fit_transform(const Context& context, MatrixView data,
                                 const FitOptions& options) {
  Model model = fit(context, data, options);
  Matrix scores = model.on(context).transform(data);
  return {std::move(model), std::move(scores)};
}

TruncatedSvd truncated_svd(const Context& context, MatrixView data, const SvdOptions& options) {
  return svd_into(context, data, std::nullopt, options);
}

TruncatedSvd truncated_svd(const Context& context, MatrixView data, MutableView u,
                           const SvdOptions& options) {
  return svd_into(context, data, u, options);
}

}  // namespace gpupca
