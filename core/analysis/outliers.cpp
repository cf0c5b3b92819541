#include "gpupca/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/distributions.hpp"
#include "core/analysis/ranking.hpp"
#include "core/analysis/residuals.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca {
namespace {

/// A component without variance counts in neither T2 nor Q, so a sample could stray along it
/// unseen.
Model without_null_components(const Model& model) { return model.truncated(model.rank()); }

bool spans_all_features(const Model& model) { return model.n_components() == model.n_features(); }

/// For a new sample, T2 is k (n^2 - 1) / (n (n - k)) times F with k and n - k degrees of freedom.
double t2_limit(const Model& model, double alpha) {
  const double n = to_double(model.n_samples());
  const double k = to_double(model.n_components());
  if (k == 0) return 0;
  return k < n ? k * (n * n - 1) / (n * (n - k)) * f_quantile(alpha, k, n - k) : HUGE_VAL;
}

/// The Q that rounding alone may give a sample in the components' span.
double rounding_q(const Model& model) {
  const ModelParts& parts = model.parts();
  const double eps = epsilon_of(parts.components.type());
  double q = squared(1000 * eps) *
             std::accumulate(parts.explained_variance.begin(), parts.explained_variance.end(), 0.0);
  for (std::size_t j = 0; j < parts.mean.size(); ++j)
    q += squared(4 * eps * parts.mean[j] / (parts.scale.empty() ? 1 : parts.scale[j]));
  return q;
}

/// Q is a sum of chi-squared variables, weighted by the eigenvalues left out. Pearson's
/// approximation gives a shifted and scaled chi-squared variable the same first three moments. So
/// does Jackson and Mudholkar's power transform, but that fails on very uneven eigenvalues.
double q_limit(const Model& model, double alpha) {
  const double total = model.residual_variance();
  if (total == 0) return rounding_q(model);
  // No eigenvalue left out is larger than the last one kept.
  const double last = model.n_components() > 0 ? model.explained_variance().back() : 0;
  const double largest = last > 0 ? std::min(1.0, last / total) : 1;
  const auto [squares, cubes] =
      model.parts().residual_spectrum.value_or(ResidualSpectrum{largest, squared(largest)});
  const double freedom = squares * squared(squares / cubes);
  return std::max(rounding_q(model),
                  total * (1 + cubes / squares * (chi_squared_quantile(alpha, freedom) - freedom)));
}

/// for_each_chunk with a model that reports no progress, and with the source's row in an error.
template <class Visit>
void with_each_chunk(const Model& model, const RowSource& data, const Visit& visit) {
  const Model quiet = model.on(model.context().without_progress());
  // Results in float64 take up to 8 times a chunk's memory.
  const Index step = divide_up(Index{1} << 21, std::max<Index>(data.cols, 1));
  for_each_chunk(model.context(), data, [&](MatrixView chunk, Index first) {
    numbering_rows(chunk, first, model.parts().missing, [&] {
      for (Index row = 0; row < chunk.rows; row += step)
        visit(quiet, chunk.row_range(row, std::min(step, chunk.rows - row)));
    });
  });
}

/// `parts(model, rows)` gives float64 rows whose squared entries sum to the statistic.
template <class Parts>
Drivers largest_parts(const Model& model, const RowSource& data, Index count, const Parts& parts) {
  if (count < 0) throw InputError(text("cannot list ", count, " features"));
  Drivers drivers{std::min(count, model.n_features())};
  with_each_chunk(model, data, [&](const Model& quiet, MatrixView rows) {
    const Matrix roots = parts(quiet, rows);
    for (Index i = 0; i < rows.rows; ++i) {
      const std::span row(roots.view().at<double>(i), rows.cols);
      const double total = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0);
      for (const Index j : largest_magnitudes(row, drivers.count)) {
        drivers.features.push_back(j);
        drivers.fractions.push_back(total > 0 ? squared(row[j]) / total : 0);
      }
    }
  });
  return drivers;
}

}  // namespace

ControlLimits control_limits(const Model& model, double alpha) {
  if (!(alpha > 0 && alpha < 1))
    throw InputError(text("alpha is a probability between 0 and 1, not ", alpha));
  const Model used = without_null_components(model);
  return {t2_limit(used, alpha), q_limit(used, alpha)};
}

Outliers find_outliers(const Model& model, const RowSource& data, double alpha) {
  Outliers found{control_limits(model, alpha)};
  with_each_chunk(without_null_components(model), data, [&](const Model& quiet, MatrixView rows) {
    std::ranges::copy(quiet.hotelling_t2(rows), std::back_inserter(found.t2));
    if (!spans_all_features(quiet))
      std::ranges::copy(quiet.reconstruction_error(rows), std::back_inserter(found.q));
  });
  found.q.resize(found.t2.size());
  return found;
}

Index Outliers::count() const {
  Index found = 0;
  for (Index row = 0; row < std::ssize(t2); ++row) found += is_outlier(row) ? 1 : 0;
  return found;
}

std::vector<Index> Outliers::worst(Index most) const {
  const auto times = [](double value, double limit) { return value > limit ? value / limit : 0; };
  std::vector<double> excess(t2.size());
  for (std::size_t i = 0; i < excess.size(); ++i)
    excess[i] = std::max(times(t2[i], limits.t2), times(q[i], limits.q));
  return largest_magnitudes(excess, std::min(most, count()));
}

Drivers t2_drivers(const Model& model, const RowSource& data, Index count) {
  return largest_parts(model.whitened(Whitening::zca), data, count,
                       [](const Model& zca, MatrixView rows) {
                         const Matrix whitened = zca.transform(rows);
                         return Matrix(whitened, ElementType::float64);
                       });
}

Drivers q_drivers(const Model& model, const RowSource& data, Index count) {
  const Model used = without_null_components(model);
  return largest_parts(used, data, spans_all_features(used) ? 0 : count, residuals_of);
}

}  // namespace gpupca
