// Two groups with means d apart have the scatter C1 + C2 + b b', where b = sqrt(n1 n2 / n) d and
// each n is a sum of weights. No term is negative, so nothing cancels however the data drifts.

#include "core/pca/summary.hpp"

#include <numeric>

#include "core/base/text.hpp"
#include "core/data/tsqr.hpp"
#include "core/linalg/scaling.hpp"
#include "core/pca/loading.hpp"
#include "core/runtime/backend_guard.hpp"

namespace gpupca::detail {
namespace {

/// The lower triangle times `factor`, with zeros above it.
Matrix download_triangle(Workspace& ws, MatrixView triangle, double factor) {
  Matrix host(ElementType::float64, triangle.rows, triangle.cols);
  copy_out(ws, triangle, host.mutable_view());
  for (Index i = 0; i < host.rows(); ++i) {
    double* row = host.mutable_view().at<double>(i);
    for (Index j = 0; j <= i; ++j) row[j] *= factor;
    std::fill(row + i + 1, row + host.cols(), 0.0);
  }
  return host;
}

Summary summary_of(Workspace& ws, MatrixView rows, bool is_factor,
                   std::span<const double> weights) {
  Samples samples(rows);
  samples.weigh(ws.ranks(), weights);
  const WeightSums sums = samples.weight_sums();
  const double bytes = to_double(rows.rows) * to_double(rows.cols) * to_double(size_of(rows.type));
  DenseData data(ws, samples, Preparation::center,
                 {.streams = 4 * bytes > to_double(ws.memory_limit())});
  const ColumnStatistics& columns = data.columns();
  ProductSpec spec;
  if (columns.holds_bytes) spec.kind = ws.capabilities().exact_bytes().value_or(spec.kind);
  ws.timer().begin(is_factor ? "qr" : "product");
  const Buffer triangle =
      is_factor ? triangular_factor(data, Side::scatter) : data.cross_product(spec).matrix;
  const double mean_weight = sums.total / columns.weight;
  const double factor =
      is_factor ? std::sqrt(mean_weight) / columns.unit : mean_weight / squared(columns.unit);
  return {sums.counted, columns.shift, columns.rest, download_triangle(ws, triangle, factor),
          weights.empty() ? std::nullopt : std::optional(sums)};
}

void add_scatter(Summary& sum, const Summary& other, const std::vector<double>& between) {
  for (Index i = 0; i < sum.triangle.rows(); ++i) {
    double* row = sum.triangle.mutable_view().at<double>(i);
    const double* theirs = other.triangle.view().at<double>(i);
    for (Index j = 0; j <= i; ++j) row[j] += theirs[j] + between[i] * between[j];
  }
}

void add_factor(Workspace& ws, Summary& sum, const Summary& other,
                const std::vector<double>& between) {
  const Index p = sum.triangle.rows();
  double total = std::inner_product(between.begin(), between.end(), between.begin(), 0.0);
  for (const double squares : squares_of(sum, true)) total += squares;
  for (const double squares : squares_of(other, true)) total += squares;
  const double unit = unit_for(total);
  const Buffer terms =
      upload(ws, scaling_terms(std::vector<double>(p, unit)).view(), ElementType::float64);
  Tsqr stack(ws, 2 * p + 1, p);
  stack.add({sum.triangle.view().transposed(), terms});
  stack.add({other.triangle.view().transposed(), terms});
  stack.add({row_major(between.data(), 1, p), terms});
  sum.triangle = download_triangle(ws, std::move(stack).finish(), 1 / unit);
}

SharedSummary joined(Workspace& ws, Summary sum, const SharedSummary& other, bool is_factor) {
  if (other) {
    WeightSums both = sum.weight_sums();
    const double own = both.total;
    both.add(other->weight_sums());
    const double fraction = other->weight_sums().total / both.total;
    std::vector<double> between(sum.mean.size());
    for (std::size_t j = 0; j < between.size(); ++j) {
      const double d =
          (other->mean[j] - sum.mean[j]) + (other->mean_remainder[j] - sum.mean_remainder[j]);
      between[j] = std::sqrt(own * fraction) * d;
      // From the heavier group, so that the step is the small one.
      if (fraction <= 0.999) {
        sum.mean_remainder[j] += fraction * d;
      } else {
        sum.mean[j] = other->mean[j];
        sum.mean_remainder[j] = other->mean_remainder[j] - own / both.total * d;
      }
    }
    sum.n_samples += other->n_samples;
    if (sum.weights || other->weights) sum.weights = both;
    is_factor ? add_factor(ws, sum, *other, between) : add_scatter(sum, *other, between);
  }
  return std::make_shared<const Summary>(std::move(sum));
}

}  // namespace

SharedSummary with_rows(const Context& context, const SharedSummary& before, MatrixView rows,
                        bool is_factor, std::span<const double> weights) {
  if (rows.rows == 0) return before;
  SharedSummary after;
  // The backend is the one that would be faster at the covariance solver.
  const Request like(Samples(rows), Preparation::none, {1, Solver::covariance});
  run_request(context, like, [&](Workspace& ws) {
    after = joined(ws, summary_of(ws, rows, is_factor, weights), before, is_factor);
    return Report();
  });
  return after;
}

SharedSummary merged(const Context& context, const SharedSummary& a, const SharedSummary& b,
                     bool is_factor) {
  if (!a || !b) return a ? a : b;
  const bool cuda = context.options().backend == BackendKind::cuda;
  const BackendGuard guard(context, cuda ? BackendKind::cuda : BackendKind::cpu);
  Workspace ws(guard.backend(), context.options());
  ws.timer().begin("merge");
  return joined(ws, *a, b, is_factor);
}

void require_valid_summary(const Summary& summary, Index features) {
  const Matrix& triangle = summary.triangle;
  if (summary.n_samples < 1 || triangle.type() != ElementType::float64 ||
      triangle.rows() != features || triangle.cols() != features ||
      std::ssize(summary.mean) != features || std::ssize(summary.mean_remainder) != features) {
    throw InputError(text("the accumulator's summary is not one of ", features, " features"));
  }
  const WeightSums sums = summary.weight_sums();
  if (sums.counted != summary.n_samples || !(sums.spread >= 0 && sums.spread <= sums.total) ||
      !(sums.total > 0 && std::isfinite(sums.total)))
    throw InputError("the accumulator's sums of weights do not agree");
  const auto all_finite = [](std::span<const double> values) {
    return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
  };
  if (!all_finite(summary.mean) || !all_finite(summary.mean_remainder) ||
      !all_finite(triangle.values<double>())) {
    throw InputError("the accumulator's summary holds NaN or infinity");
  }
}

}  // namespace gpupca::detail
