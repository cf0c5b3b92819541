#include "core/analysis/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/backend/host_backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/table.hpp"
#include "core/data/weighting.hpp"
#include "gpupca/outliers.hpp"

namespace gpupca {
namespace {

/// The rows to measure a residual spectrum on: as many as take about 10 ms and little memory,
/// evenly spread over the `counted` rows that have weight.
std::vector<Index> calibration_rows(Index p, std::span<const double> weights, Index counted,
                                    Index memory_limit) {
  const Index most = std::min(std::clamp<Index>(20'000'000 / p / p, 256, 20'000),
                              std::min(memory_limit / 8, Index{96} << 20) / (16 * p));
  const Index count = std::min(counted, most);
  std::vector<Index> rows;
  for (Index row = 0, seen = 0; std::ssize(rows) < count; ++row) {
    const Index wanted = std::ssize(rows) * counted / count;
    if (weights.empty()) {
      rows.push_back(wanted);
    } else if (weights[row] != 0 && seen++ == wanted) {
      rows.push_back(row);
    }
  }
  return rows;
}

/// The spectrum of e' e, whose trace is 1, from the cross-product of e's shorter side.
ResidualSpectrum power_sums(Backend& backend, MatrixView e) {
  const MatrixView tall = e.rows >= e.cols ? e : e.transposed();
  Table c(tall.cols, tall.cols);
  backend.syrk({tall}, c.mutable_view());
  for (Index i = 0; i < c.rows(); ++i) {
    for (Index j = 0; j < i; ++j) c(j, i) = c(i, j);
  }
  Table c2(c.rows(), c.rows());
  backend.gemm(1, c.view(), c.view(), c2.mutable_view(), false);
  ResidualSpectrum sums{0, 0};
  for (Index i = 0; i < c.rows(); ++i) {
    sums.squares += c2(i, i);
    for (Index j = 0; j < c.rows(); ++j) sums.cubes += c2(i, j) * c(i, j);
  }
  return sums;
}

}  // namespace

Matrix detail::residuals_of(const Model& model, MatrixView rows) {
  const Matrix rebuilt = model.reconstruct(rows);
  Matrix residuals(rows, ElementType::float64);
  const std::vector<double>& scale = model.parts().scale;
  with_real_type(rebuilt.type(), [&]<class T>(T) {
    for (Index i = 0; i < rows.rows; ++i) {
      double* row = residuals.mutable_view().at<double>(i);
      const T* estimate = rebuilt.view().at<T>(i);
      for (Index j = 0; j < rows.cols; ++j) row[j] = std::isnan(row[j]) ? 0 : row[j] - estimate[j];
      for (Index j = 0; j < std::ssize(scale); ++j) row[j] /= scale[j];
    }
  });
  return residuals;
}

Model calibrated(const Model& model, const RowSource& data, std::span<const double> weights) {
  constexpr Index kLeastRows = 16;
  if (!weights.empty()) checked_weights(weights, data.rows);
  if (model.residual_variance() == 0 || data.cols == 0) return model;
  const Context& context = model.context();
  const Index counted = data.rows - std::ranges::count(weights, 0.0);
  const std::vector<Index> rows =
      calibration_rows(data.cols, weights, counted, context.memory_limit());
  const Index fitted_rows = weights.empty() ? model.n_samples() : counted;
  if (std::ssize(rows) < std::min(kLeastRows, fitted_rows)) return model;
  const Matrix sample = gather_rows(context, data, rows);
  Matrix residuals = residuals_of(model, sample);
  const MutableView e = residuals.mutable_view();

  std::vector<double> q(e.rows);
  const auto weight = [&](Index i) { return weights.empty() ? 1 : weights[rows[i]]; };
  for (Index i = 0; i < e.rows; ++i)
    q[i] = weight(i) *
           std::transform_reduce(e.at<double>(i), e.at<double>(i) + e.cols, e.at<double>(i), 0.0);
  const double total = std::accumulate(q.begin(), q.end(), 0.0);
  if (!(total > 0 && std::isfinite(total))) return model;
  double excess = 0;
  for (Index i = 0; i < e.rows; ++i) {
    const double factor = std::sqrt(weight(i)) / std::sqrt(total);
    std::for_each_n(e.at<double>(i), e.cols, [factor](double& entry) { entry *= factor; });
    excess += squared(q[i] / total);
  }
  ResidualSpectrum spectrum = power_sums(*make_host_backend(context.threads()), e);

  // Fewer rows have a more uneven spectrum, by each row's product with itself. What that adds
  // beyond the fit's own samples is taken off, as in the moments of the Marchenko-Pastur law.
  excess *= std::max(0.0, 1 - to_double(e.rows) / to_double(fitted_rows));
  const double directions = to_double(model.n_features() - model.n_components());
  spectrum.squares = std::max(spectrum.squares - excess, 1 / directions);
  spectrum.cubes = std::max(std::min(spectrum.cubes - excess * (3 * spectrum.squares + excess),
                                     std::pow(spectrum.squares, 1.5)),
                            squared(spectrum.squares));
  ModelParts parts = model.parts();
  parts.residual_spectrum = spectrum;
  return Model(std::move(parts), context).on(context);
}

void ReconstructionError::add(MatrixView data, MatrixView rebuilt) {
  if (data.rows != rebuilt.rows || data.cols != rebuilt.cols || data.memory != Memory::host ||
      rebuilt.memory != Memory::host)
    throw InputError("data and its reconstruction must have one shape, and be in host memory");
  if (data.empty()) return;
  const std::unique_ptr<Backend> backend = make_host_backend(1);
  const Index step = std::min(data.rows, divide_up(8192, data.cols));
  Table pair(2 * step, data.cols);
  const double* x = &pair(0, 0);
  const double* y = &pair(step, 0);
  for (Index first = 0; first < data.rows; first += step) {
    const Index count = std::min(step, data.rows - first);
    backend->convert({data.row_range(first, count)}, pair.mutable_view().row_range(0, count));
    backend->convert({rebuilt.row_range(first, count)}, pair.mutable_view().row_range(step, count));
    double lost = 0;
    double total = 0;
#pragma omp simd reduction(+ : lost, total) simdlen(8)
    for (Index j = 0; j < count * data.cols; ++j) {
      lost += squared(x[j] - y[j]);
      total += squared(x[j]);
    }
    lost_ += lost;
    total_ += total;
  }
  cells_ += data.rows * data.cols;
}

double ReconstructionError::relative() const { return lost_ == 0 ? 0 : std::sqrt(lost_ / total_); }

double ReconstructionError::root_mean_square() const {
  return lost_ == 0 ? 0 : std::sqrt(lost_ / to_double(cells_));
}

}  // namespace gpupca
