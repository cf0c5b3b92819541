#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gpupca/context.hpp"
#include "gpupca/matrix.hpp"
#include "gpupca/options.hpp"
#include "gpupca/report.hpp"
#include "gpupca/row_source.hpp"
#include "gpupca/sparse.hpp"

namespace gpupca {

/// How the variance that a model leaves out is spread over directions. With the eigenvalues l of
/// those directions, these are sum(l^2) / sum(l)^2 and sum(l^3) / sum(l)^3.
struct ResidualSpectrum {
  double squares = 1;
  double cubes = 1;
};

/// All that a model is made of, for k components of p features.
struct ModelParts {
  Matrix components;                             ///< k x p, float32 or float64
  std::vector<double> mean;                      ///< p
  std::vector<double> mean_remainder;            ///< p: what rounding took from the mean
  std::vector<double> scale;                     ///< p if standardized, else empty
  std::vector<double> singular_values;           ///< k
  std::vector<double> explained_variance;        ///< k
  std::vector<double> explained_variance_ratio;  ///< k
  double noise_variance = 0;
  Index n_samples = 0;
  Whitening whiten = Whitening::none;
  Report report;
  /// Unless this is `error`, a dense row with NaN counts as what `impute` makes of it.
  Missing missing = Missing::error;
  /// p, in standardized units if any. Empty in a model of format 1.
  std::vector<double> feature_variance = {};
  /// For the control limit of Q. `calibrated` measures it; a fit does not.
  std::optional<ResidualSpectrum> residual_spectrum = {};
};

/// x weights + offset, for a row x. Both are float64.
struct Affine {
  Matrix weights;              ///< n_features x n_outputs
  std::vector<double> offset;  ///< n_outputs
};

/// A fitted PCA. It never changes, copies are cheap, and many threads may use it at once.
///
/// Data has a sample per row. New results are float64 if the model or the argument's results are
/// (see result_type_of), else float32. A caller's `out` may be either, in any layout, on the host
/// or the device, and must not overlap the argument. From a source comes a source, which computes
/// its rows as they are read.
class GPUPCA_API Model {
 public:
  /// Throws InputError if the parts do not agree. The model runs on the context's backend, with its
  /// threads and memory limit, but without its callback, whose captures the model may outlive.
  explicit Model(ModelParts parts, const Context& context = {});

  /// The same model, running in `context`, callback included.
  [[nodiscard]] Model on(Context context) const;
  /// The model that keeps only the first `count` components.
  [[nodiscard]] Model truncated(Index count) const;
  /// The same components, with another whitening of the scores.
  [[nodiscard]] Model whitened(Whitening whiten) const;

  [[nodiscard]] Index n_samples() const { return parts_->n_samples; }
  [[nodiscard]] Index n_features() const { return components().cols(); }
  [[nodiscard]] Index n_components() const { return components().rows(); }
  /// The columns that transform gives: n_features with ZCA whitening, else n_components.
  [[nodiscard]] Index n_outputs() const {
    return parts_->whiten == Whitening::zca ? n_features() : n_components();
  }
  /// The number of components that have any variance. They come first.
  [[nodiscard]] Index rank() const;
  /// False if the mean is 0 in every feature, as it is for a fit without centering.
  [[nodiscard]] bool subtracts_mean() const;

  /// Orthonormal rows, by descending variance.
  [[nodiscard]] const Matrix& components() const { return parts_->components; }
  /// The components on the context's GPU. They are sent on first need and stay as long as the
  /// model.
  [[nodiscard]] MatrixView device_components() const;
  [[nodiscard]] std::span<const double> mean() const { return parts_->mean; }
  [[nodiscard]] std::span<const double> singular_values() const { return parts_->singular_values; }
  [[nodiscard]] std::span<const double> explained_variance() const {
    return parts_->explained_variance;
  }
  [[nodiscard]] std::span<const double> explained_variance_ratio() const {
    return parts_->explained_variance_ratio;
  }
  /// The mean variance of the min(n, p) - k components left out.
  [[nodiscard]] double noise_variance() const { return parts_->noise_variance; }
  [[nodiscard]] const Report& report() const { return parts_->report; }
  /// The sum of the variances of the components left out.
  [[nodiscard]] double residual_variance() const;
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const ModelParts& parts() const { return *parts_; }

  /// Scores, whitened if the model was fitted so: rows x n_outputs.
  [[nodiscard]] Matrix transform(MatrixView data) const;
  void transform(MatrixView data, MutableView out) const;
  [[nodiscard]] RowSource transform(RowSource data) const;
  [[nodiscard]] Matrix transform(const SparseView& data) const;

  /// transform, with the centering, scaling and whitening folded in. It centers after the product,
  /// so it loses as many digits as the mean exceeds the data's spread.
  [[nodiscard]] Affine as_affine() const;

  /// From what transform gave back to the data's units: rows x n_features.
  [[nodiscard]] Matrix inverse_transform(MatrixView scores) const;
  [[nodiscard]] Matrix inverse_transform(const Matrix& scores) const {
    return inverse_transform(scores.view());
  }
  void inverse_transform(MatrixView scores, MutableView out) const;
  [[nodiscard]] RowSource inverse_transform(RowSource scores) const;

  /// The nearest points in the components' span: rows x n_features.
  [[nodiscard]] Matrix reconstruct(MatrixView data) const;
  void reconstruct(MatrixView data, MutableView out) const;
  [[nodiscard]] RowSource reconstruct(RowSource data) const;

  /// The data with each NaN replaced by its expected value, given the other cells of its row. Those
  /// stay as they are.
  [[nodiscard]] Matrix impute(MatrixView data) const;
  [[nodiscard]] RowSource impute(RowSource data) const;

  /// Q: each sample's squared distance from its reconstruction, in standardized units if any.
  [[nodiscard]] std::vector<double> reconstruction_error(MatrixView data) const;
  [[nodiscard]] std::vector<double> reconstruction_error(const SparseView& data) const;
  /// Hotelling's T2: each sample's sum of score^2 / variance.
  [[nodiscard]] std::vector<double> hotelling_t2(MatrixView data) const;
  [[nodiscard]] std::vector<double> hotelling_t2(const SparseView& data) const;
  /// Each sample's log-density under probabilistic PCA, in standardized units if any.
  [[nodiscard]] std::vector<double> log_likelihood(MatrixView data) const;
  [[nodiscard]] std::vector<double> log_likelihood(const SparseView& data) const;

 private:
  class Runner;

  void impute_into(MatrixView data, MutableView out) const;

  std::shared_ptr<const ModelParts> parts_;
  Context context_;
  std::shared_ptr<detail::DeviceCopy> device_copy_;
};

}  // namespace gpupca
