#include "gpupca/model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/device_copy.hpp"
#include "core/host_memory.hpp"
#include "core/input_checks.hpp"
#include "core/lease.hpp"
#include "core/projection.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

void require_vector(const std::vector<double>& values, Index size, std::string_view name,
                    double least = -HUGE_VAL) {
  if (std::ssize(values) != size) {
    throw InputError(text("the model's ", name, " has ", values.size(), " entries, not ", size));
  }
  for (const double value : values) {
    if (!std::isfinite(value) || value < least) {
      throw InputError(text("the model's ", name, " cannot hold ", value));
    }
  }
}

template <class T>
bool holds_unit_entries(std::span<const T> entries) {
  int others = 0;
  const T* data = entries.data();
#pragma omp simd reduction(| : others)
  for (std::size_t i = 0; i < entries.size(); ++i) {
    others |= static_cast<int>(!(std::abs(data[i]) < T{2}));
  }
  return others == 0;
}

ModelParts checked(ModelParts parts) {
  const Matrix& components = parts.components;
  const Index k = components.rows();
  const Index p = components.cols();
  if (components.type() != ElementType::float32 && components.type() != ElementType::float64) {
    throw InputError("the model's components must be float32 or float64");
  }
  if (p == 0 || k > p)
    throw InputError(text("a model cannot have ", k, " components of length ", p));
  if (!with_real_type(components.type(),
                      [&]<class T>(T) { return holds_unit_entries(components.values<T>()); })) {
    throw InputError("the model's components are not unit vectors");
  }
  if (parts.n_samples < 2) throw InputError("a model comes from at least 2 samples");
  require_vector(parts.mean, p, "mean");
  require_vector(parts.mean_remainder, p, "mean_remainder");
  if (!parts.scale.empty()) require_vector(parts.scale, p, "scale", 1e-300);
  require_vector(parts.singular_values, k, "singular_values", 0);
  require_vector(parts.explained_variance, k, "explained_variance", 0);
  require_vector(parts.explained_variance_ratio, k, "explained_variance_ratio", 0);
  require_vector({parts.noise_variance}, 1, "noise_variance", 0);
  return parts;
}

ElementType wider(ElementType a, ElementType b) {
  const bool wide =
      result_type_of(a) == ElementType::float64 || result_type_of(b) == ElementType::float64;
  return wide ? ElementType::float64 : ElementType::float32;
}

/// Whether float32 can hold the factors that the model multiplies by.
bool suits_float32(const ModelParts& model) {
  const auto moderate = [](double value) { return value == 0 || (value > 1e-30 && value < 1e30); };
  return std::all_of(model.scale.begin(), model.scale.end(), moderate);
}

void require_columns(MatrixView input, Index expected, std::string_view what) {
  require_valid_view(input, "the input");
  if (input.cols != expected) {
    throw InputError(
        text("the model takes ", expected, " ", what, ", but the input has ", input.cols));
  }
}

Matrix new_output(const Context& context, const ModelParts& model, MatrixView input, Index cols) {
  const ElementType type = wider(model.components.type(), input.type);
  require_memory(real(input.rows) * real(cols) * real(size_of(type)), context.memory_limit());
  return {type, input.rows, cols};
}

}  // namespace

/// The model at work in its context.
class Model::Runner {
 public:
  explicit Runner(const Model& model) : model_(model) {}

  /// Views of host memory stay on the CPU under `auto`: their transfer would outlast the product.
  template <class Work>
  void project(MatrixView input, MatrixView out, std::string_view stage, const Work& work) const {
    if (input.rows == 0) return;
    const Context& context = model_.context_;
    const bool cuda = Lease::required_by(context, {input, out}) == BackendKind::cuda;
    const Lease lease(context, cuda ? BackendKind::cuda : BackendKind::cpu);
    Job job(lease.backend(), context.options());
    job.begin_stage(stage);
    const ModelParts& parts = model_.parts();
    const ElementType type = wider(wider(parts.components.type(), input.type), out.type);
    Projection projection(job, parts, cuda ? model_.device_components() : parts.components.view(),
                          suits_float32(parts) ? type : ElementType::float64);
    work(projection);
    lease.backend().synchronize();
  }

  Projection::Distances distances(MatrixView data, bool off_span,
                                  const std::vector<double>* weights) const {
    require_columns(data, model_.n_features(), "features");
    Projection::Distances found;
    project(data, {}, "scoring",
            [&](Projection& projection) { found = projection.distances(data, off_span, weights); });
    return found;
  }

  /// The source of `mapping`, from `in` columns to `out`.
  RowSource stream(RowSource input, Index in, std::string_view what, Index out,
                   void (Model::*mapping)(MatrixView, MutableView) const) const {
    require_columns({nullptr, input.type, 0, input.cols}, in, what);
    ContextOptions quiet = model_.context_.options();
    quiet.progress = nullptr;  // the reader tells how far it is
    const ElementType type = wider(model_.components().type(), input.type);
    return mapped(model_.context_, std::move(input), type, out,
                  [model = model_.on(model_.context_.with(quiet)), mapping](
                      MatrixView rows, Index first, MutableView result) {
                    try {
                      (model.*mapping)(rows, result);
                    } catch (const InputError&) {
                      require_finite(rows, first);  // with the source's numbers for the rows
                      throw;
                    }
                  });
  }

 private:
  const Model& model_;
};

Model::Model(ModelParts parts, Context context)
    : parts_(std::make_shared<const ModelParts>(checked(std::move(parts)))),
      context_(std::move(context)),
      device_copy_(std::make_shared<DeviceCopy>(context_)) {
  context_.options_.progress = nullptr;
}

Model Model::on(Context context) const {
  Model model = *this;
  if (context.gpu_ != context_.gpu_) model.device_copy_ = std::make_shared<DeviceCopy>(context);
  model.context_ = std::move(context);
  return model;
}

Model Model::truncated(Index count) const {
  if (count < 0 || count > n_components()) {
    throw InputError(
        text("cannot keep ", count, " of the model's ", n_components(), " components"));
  }
  if (count == n_components()) return *this;
  ModelParts parts = *parts_;
  const Index most = std::max(n_components(), std::min(n_samples(), n_features()));
  parts.noise_variance =
      std::accumulate(parts.explained_variance.begin() + count, parts.explained_variance.end(),
                      noise_variance() * real(most - n_components())) /
      real(most - count);
  parts.components = Matrix(components().view().row_range(0, count), components().type());
  parts.singular_values.resize(count);
  parts.explained_variance.resize(count);
  parts.explained_variance_ratio.resize(count);
  parts.report.rank = std::min(parts.report.rank, count);
  return Model(std::move(parts), context_).on(context_);
}

MatrixView Model::device_components() const { return device_copy_->of(components()); }

Matrix Model::transform(MatrixView data) const {
  require_columns(data, n_features(), "features");
  Matrix out = new_output(context_, *parts_, data, n_outputs());
  transform(data, out.mutable_view());
  return out;
}

void Model::transform(MatrixView data, MutableView out) const {
  require_columns(data, n_features(), "features");
  require_output(data, out, n_outputs());
  Runner(*this).project(data, out, "transform",
                        [&](Projection& projection) { projection.transform(data, out); });
}

RowSource Model::transform(RowSource data) const {
  return Runner(*this).stream(std::move(data), n_features(), "features", n_outputs(),
                              &Model::transform);
}

Matrix Model::inverse_transform(MatrixView scores) const {
  require_columns(scores, n_outputs(), "scores per sample");
  Matrix out = new_output(context_, *parts_, scores, n_features());
  inverse_transform(scores, out.mutable_view());
  return out;
}

void Model::inverse_transform(MatrixView scores, MutableView out) const {
  require_columns(scores, n_outputs(), "scores per sample");
  require_output(scores, out, n_features());
  Runner(*this).project(scores, out, "inverse",
                        [&](Projection& projection) { projection.inverse_transform(scores, out); });
}

RowSource Model::inverse_transform(RowSource scores) const {
  return Runner(*this).stream(std::move(scores), n_outputs(), "scores per sample", n_features(),
                              &Model::inverse_transform);
}

Matrix Model::reconstruct(MatrixView data) const {
  require_columns(data, n_features(), "features");
  Matrix out = new_output(context_, *parts_, data, n_features());
  reconstruct(data, out.mutable_view());
  return out;
}

void Model::reconstruct(MatrixView data, MutableView out) const {
  require_columns(data, n_features(), "features");
  require_output(data, out, n_features());
  Runner(*this).project(data, out, "reconstruction",
                        [&](Projection& projection) { projection.reconstruct(data, out); });
}

RowSource Model::reconstruct(RowSource data) const {
  return Runner(*this).stream(std::move(data), n_features(), "features", n_features(),
                              &Model::reconstruct);
}

std::vector<double> Model::reconstruction_error(MatrixView data) const {
  return Runner(*this).distances(data, true, nullptr).off_span;
}

std::vector<double> Model::hotelling_t2(MatrixView data) const {
  const std::vector<double> weights = inverses_of(score_deviations(*parts_));
  return Runner(*this).distances(data, false, &weights).weighted;
}

// The covariance has variance max(l_i, noise) along component i, and the noise's elsewhere.
std::vector<double> Model::log_likelihood(MatrixView data) const {
  const Index others = n_features() - n_components();
  std::vector<double> deviations = score_deviations(*parts_);
  double log_determinant = others > 0 ? real(others) * std::log(noise_variance()) : 0;
  for (double& deviation : deviations) {
    deviation = std::max(deviation, std::sqrt(noise_variance()));
    log_determinant += 2 * std::log(deviation);
  }
  if (!std::isfinite(log_determinant)) {
    throw InputError(text("the model has no likelihood: its covariance is singular, with rank ",
                          report().rank, " in ", n_features(), " features; keep fewer components"));
  }
  const std::vector<double> weights = inverses_of(deviations);
  Projection::Distances found = Runner(*this).distances(data, others > 0, &weights);
  const double constant = log_determinant + real(n_features()) * std::log(2 * std::numbers::pi);
  for (Index i = 0; i < data.rows; ++i) {
    const double off_span = others > 0 ? found.off_span[i] / noise_variance() : 0;
    found.weighted[i] = -(constant + found.weighted[i] + off_span) / 2;
  }
  return std::move(found.weighted);
}

}  // namespace gpupca
