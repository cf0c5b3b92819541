#include "core/manifold/dimension.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/data/dense_data.hpp"
#include "core/manifold/neighbors.hpp"
#include "core/runtime/backend_guard.hpp"

namespace gpupca {
namespace {

Points distinct_samples(const Context& context, MatrixView data) {
  Points points(context, data);
  points.drop_duplicates();
  return points;
}

/// A standardized copy of host data, up to a factor that is the same for all entries.
Matrix standardized(const Context& context, MatrixView data) {
  const ElementType type = ElementType::float64;
  require_memory(to_double(matrix_bytes(type, data.rows, data.cols)), context.memory_limit());
  const BackendGuard host(context, BackendKind::cpu);
  Workspace ws(host.backend(), context.options());
  Matrix scaled(type, data.rows, data.cols);
  DenseData(ws, Samples(data), Preparation::standardize)
      .for_each_block(Side::scatter, type,
                      [&](const Centered& all) { convert(ws, all, scaled.mutable_view()); });
  return scaled;
}

/// The maximum-likelihood estimate of Levina and Bickel (2004), averaged over samples and counts.
double estimate(const Context& context, const Points& points, const Neighbors& known,
                const DimensionOptions& options) {
  // Rounding keeps equal distances from being quite equal. A true sum this small would need a
  // dimension of hundreds of thousands.
  constexpr double kZeroSum = 1e-5;
  const auto [least, most] = options;
  if (points.view.rows <= most) {
    throw InputError(text("the intrinsic dimension needs more than ", most,
                          " distinct samples, but the data has ", points.view.rows));
  }
  const Neighbors neighbors =
      known.count >= most ? known : find_neighbors(context, points, nullptr, most);
  double total = 0;
  Index estimates = 0;
  for (Index i = 0; i < points.view.rows; ++i) {
    const double* distance = &neighbors.distances[i * neighbors.count];
    double sum = 0;  // of ln(T_m / T_j) over j < m
    for (Index m = 2; m <= most; ++m) {
      sum += to_double(m - 1) * std::log(distance[m - 1] / distance[m - 2]);
      if (m < least || !(sum > kZeroSum)) continue;
      total += to_double(m - 2) / sum;
      ++estimates;
    }
  }
  if (estimates == 0)
    throw InputError("there is no intrinsic dimension: every sample's neighbors are equidistant");
  return total / to_double(estimates);
}

}  // namespace

double intrinsic_dimension(const Context& context, MatrixView data,
                           const DimensionOptions& options) {
  const auto [least, most] = options;
  if (least < 3 || most < least) {
    throw InputError(
        text("the neighbors must run upwards from 3 or more, not from ", least, " to ", most));
  }
  return estimate(context, distinct_samples(context, data), {}, options);
}

Index detail::intrinsic_count(const Context& context, MatrixView data, bool standardize) {
  const Matrix scaled = standardize ? standardized(context, Points(context, data).view) : Matrix();
  return intrinsic_count(context, distinct_samples(context, standardize ? scaled.view() : data),
                         {});
}

Index detail::intrinsic_count(const Context& context, const Points& distinct,
                              const Neighbors& known) {
  const double dimension = std::round(estimate(context, distinct, known, {}));
  const Index most = std::min(distinct.view.rows - 1, distinct.view.cols);
  return static_cast<Index>(std::clamp(dimension, 1.0, to_double(most)));
}

}  // namespace gpupca
