#include "gpupca/model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/backend/host_backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/linalg/scaling.hpp"
#include "core/model/imputation.hpp"
#include "core/model/model_checks.hpp"
#include "core/model/projection.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/device_copy.hpp"
#include "core/runtime/gaps.hpp"
#include "core/runtime/validation.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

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
  const ElementType type = result_type_of(model.components.type(), input.type);
  require_memory(to_double(input.rows) * to_double(cols) * to_double(size_of(type)),
                 context.memory_limit());
  return {type, input.rows, cols};
}

/// The spectrum of what is left out once the components after the first `count` have joined it.
std::optional<ResidualSpectrum> truncated_spectrum(const Model& model, Index count) {
  const std::optional<ResidualSpectrum>& known = model.parts().residual_spectrum;
  const auto dropped = model.explained_variance().subspan(count);
  const double before = model.residual_variance();
  const double total = std::accumulate(dropped.begin(), dropped.end(), before);
  if (total == 0 || (before > 0 && !known)) return std::nullopt;
  ResidualSpectrum spectrum = known.value_or(ResidualSpectrum());
  spectrum.squares *= squared(before / total);
  spectrum.cubes *= std::pow(before / total, 3);
  for (const double variance : dropped) {
    spectrum.squares += squared(variance / total);
    spectrum.cubes += std::pow(variance / total, 3);
  }
  return spectrum;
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
    const bool cuda = BackendGuard::required_by(context, {input, out}) == BackendKind::cuda;
    const BackendGuard guard(context, cuda ? BackendKind::cuda : BackendKind::cpu);
    run(guard.backend(), context.options(), input, out, stage, work);
  }

  using Mapping = void (Projection::*)(MatrixView, MutableView);

  /// With many rows, each thread takes its own through all the steps, in its own cache.
  void map(MatrixView input, MutableView out, std::string_view stage, Mapping mapping) const {
    constexpr Index kLeastRows = 384;
    constexpr double kFlopsPerTask = 1e10;
    const Context& context = model_.context_;
    const Index threads = context.threads();
    const double row_flops =
        2 * to_double(model_.n_features() + 16) * to_double(model_.n_components() + 16);
    if (threads == 1 || input.rows < threads * kLeastRows ||
        row_flops * to_double(input.rows) < 2e6 ||
        BackendGuard::required_by(context, {input, out}) == BackendKind::cuda) {
      return project(input, out, stage,
                     [&](Projection& projection) { (projection.*mapping)(input, out); });
    }
    const Index rounds =
        1 + static_cast<Index>(row_flops * to_double(input.rows / threads) / kFlopsPerTask);
    const Index tasks = threads * std::min(rounds, input.rows / threads / kLeastRows);
    const ContextOptions per_thread{.memory_limit = divide_up(context.memory_limit(), threads)};
    for (Index done = 0; done < tasks; done += threads) {
      context.report({stage, to_double(done) / to_double(tasks)});
      numbering_rows(input, 0, Missing::error, [&] {
        run_tasks(context.threads(), threads, [&](Index task) {
          const Index first = input.rows * (done + task) / tasks;
          const Index count = input.rows * (done + task + 1) / tasks - first;
          run(*make_host_backend(1), per_thread, input, out, stage, [&](Projection& projection) {
            (projection.*mapping)(input.row_range(first, count), out.row_range(first, count));
          });
        });
      });
    }
  }

  Projection::Distances distances(MatrixView data, bool off_span,
                                  const std::vector<double>* weights) const {
    require_columns(data, model_.n_features(), "features");
    Projection::Distances found;
    with_complete(data, [&](MatrixView rows) {
      project(rows, {}, "scoring", [&](Projection& projection) {
        found = projection.distances(rows, off_span, weights);
      });
    });
    return found;
  }

  /// Calls `work` with the data, or with a filled copy if it has gaps that the model accepts.
  template <class Work>
  void with_complete(MatrixView data, const Work& work) const {
    const bool accepts = model_.parts().missing != Missing::error;
    // On a device, the work itself is the cheapest way to find out.
    if (!accepts || data.memory == Memory::device || !has_gap(data)) {
      try {
        return work(data);
      } catch (const MissingValueError&) {
        if (!accepts) throw;
      }
    }
    const Matrix filled = model_.impute(data);
    work(filled.view());
  }

  /// The source of `mapping`, from `in` columns to `out`.
  RowSource stream(RowSource input, Index in, std::string_view what, Index out,
                   void (Model::*mapping)(MatrixView, MutableView) const, Missing missing) const {
    require_columns({nullptr, input.type, 0, input.cols}, in, what);
    const ElementType type = result_type_of(model_.components().type(), input.type);
    // The reader tells how far it is.
    return mapped(model_.context_, std::move(input), type, out,
                  [model = model_.on(model_.context_.without_progress()), mapping, missing](
                      MatrixView rows, Index first, MutableView result) {
                    numbering_rows(rows, first, missing, [&] { (model.*mapping)(rows, result); });
                  });
  }

 private:
  template <class Work>
  void run(Backend& backend, const ContextOptions& options, MatrixView input, MatrixView out,
           std::string_view stage, const Work& work) const {
    Workspace ws(backend, options);
    ws.timer().begin(stage);
    const ModelParts& parts = model_.parts();
    const ElementType type =
        result_type_of(result_type_of(parts.components.type(), input.type), out.type);
    Projection projection(ws, parts,
                          ws.on_host() ? parts.components.view() : model_.device_components(),
                          suits_float32(parts) ? type : ElementType::float64);
    work(projection);
    backend.synchronize();
  }

  const Model& model_;
};

Model::Model(ModelParts parts, const Context& context)
    : parts_(std::make_shared<const ModelParts>(checked_model(std::move(parts)))),
      context_(context.without_progress()),
      device_copy_(std::make_shared<DeviceCopy>(context_)) {}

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
  parts.noise_variance = std::accumulate(parts.explained_variance.begin() + count,
                                         parts.explained_variance.end(), residual_variance()) /
                         to_double(most - count);
  parts.residual_spectrum = truncated_spectrum(*this, count);
  parts.components = Matrix(components().view().row_range(0, count), components().type());
  parts.singular_values.resize(count);
  parts.explained_variance.resize(count);
  parts.explained_variance_ratio.resize(count);
  parts.report.rank = std::min(parts.report.rank, count);
  return Model(std::move(parts), context_).on(context_);
}

Model Model::whitened(Whitening whiten) const {
  if (whiten == parts_->whiten) return *this;
  ModelParts parts = *parts_;
  parts.whiten = whiten;
  return Model(std::move(parts), context_).on(context_);
}

Index Model::rank() const {
  return std::ranges::count_if(singular_values(), [](double value) { return value > 0; });
}

bool Model::subtracts_mean() const { return std::ranges::count(mean(), 0.0) < n_features(); }

double Model::residual_variance() const {
  const Index left_out = std::min(n_samples(), n_features()) - n_components();
  return noise_variance() * to_double(std::max<Index>(left_out, 0));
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
  const Runner runner(*this);
  runner.with_complete(
      data, [&](MatrixView rows) { runner.map(rows, out, "transform", &Projection::transform); });
}

RowSource Model::transform(RowSource data) const {
  return Runner(*this).stream(std::move(data), n_features(), "features", n_outputs(),
                              &Model::transform, parts_->missing);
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
  Runner(*this).map(scores, out, "inverse", &Projection::inverse_transform);
}

RowSource Model::inverse_transform(RowSource scores) const {
  return Runner(*this).stream(std::move(scores), n_outputs(), "scores per sample", n_features(),
                              &Model::inverse_transform, Missing::error);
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
  const Runner runner(*this);
  runner.with_complete(data, [&](MatrixView rows) {
    runner.map(rows, out, "reconstruction", &Projection::reconstruct);
  });
}

RowSource Model::reconstruct(RowSource data) const {
  return Runner(*this).stream(std::move(data), n_features(), "features", n_features(),
                              &Model::reconstruct, parts_->missing);
}

Matrix Model::impute(MatrixView data) const {
  require_columns(data, n_features(), "features");
  Matrix out = new_output(context_, *parts_, data, n_features());
  impute_into(data, out.mutable_view());
  return out;
}

RowSource Model::impute(RowSource data) const {
  return Runner(*this).stream(std::move(data), n_features(), "features", n_features(),
                              &Model::impute_into, Missing::impute);
}

void Model::impute_into(MatrixView data, MutableView out) const {
  if (data.empty()) return;
  copy_to_host(context_, data, out);
  if (has_infinity(out)) require_finite(out, 0, Missing::impute);
  if (has_gap(out)) fill_gaps(context_, *parts_, out);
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
  double log_determinant = others > 0 ? to_double(others) * std::log(noise_variance()) : 0;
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
  const double constant =
      log_determinant + to_double(n_features()) * std::log(2 * std::numbers::pi);
  for (Index i = 0; i < data.rows; ++i) {
    const double off_span = others > 0 ? found.off_span[i] / noise_variance() : 0;
    found.weighted[i] = -(constant + found.weighted[i] + off_span) / 2;
  }
  return std::move(found.weighted);
}

}  // namespace gpupca
