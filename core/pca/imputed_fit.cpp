#include "core/pca/imputed_fit.hpp"

#include <chrono>
#include <numeric>

#include "core/base/host_memory.hpp"
#include "core/model/imputation.hpp"
#include "core/pca/imputation_rank.hpp"
#include "core/pca/iterative_pca.hpp"
#include "core/pca/results.hpp"
#include "core/runtime/chunk_reader.hpp"

namespace gpupca::detail {
namespace {

/// Gives the rows without any value the weight 0, as they say nothing about the variances. Returns
/// their number on all ranks.
Index discount_empty_rows(const Collectives& ranks, MatrixView data, std::vector<double>& weights) {
  std::vector<Index> empty;
  for (Index i = 0; i < data.rows; ++i) {
    Index j = 0;
    while (j < data.cols && std::isnan(data(i, j))) ++j;
    if (j == data.cols) empty.push_back(i);
  }
  Table count(1, 1);
  count(0, 0) = to_double(std::ssize(empty));
  ranks.sum(count);
  if (count(0, 0) == 0) return 0;
  if (weights.empty()) weights.assign(data.rows, 1);
  checked_weights(weights, data.rows);
  for (const Index row : empty) weights[row] = 0;
  return static_cast<Index>(count(0, 0));
}

/// Sets `gaps` to 1 where `filled` is NaN, and gives those cells the `means` of their columns'
/// other cells. Returns their number on all ranks.
template <class T>
Index fill_with_means(const Collectives& ranks, const Samples& samples, MutableView gaps,
                      MutableView filled, std::vector<double>& means) {
  enum : Index { kSum, kWeight, kGaps };
  Table columns(kGaps + 1, filled.cols);
  double* sums = &columns(kSum, 0);
  double* weights = &columns(kWeight, 0);
  double* counts = &columns(kGaps, 0);
  for (Index i = 0; i < filled.rows; ++i) {
    const double weight = samples.weight_of(i);
    const T* row = filled.at<T>(i);
    auto* marks = gaps.at<std::uint8_t>(i);
    for (Index j = 0; j < filled.cols; ++j) {
      const bool is_gap = std::isnan(row[j]);
      marks[j] = is_gap ? 1 : 0;
      sums[j] += weight * (is_gap ? T{0} : row[j]);
      weights[j] += weight * (1 - marks[j]);
      counts[j] += marks[j];
    }
  }
  ranks.sum(columns);
  means.resize(filled.cols);
  for (Index j = 0; j < filled.cols; ++j) {
    if (weights[j] == 0) throw EmptyColumnError(j);
    means[j] = sums[j] / weights[j];
  }
  for (Index i = 0; i < filled.rows; ++i) {
    T* row = filled.at<T>(i);
    for (Index j = 0; j < filled.cols; ++j)
      row[j] = std::isnan(row[j]) ? static_cast<T>(means[j]) : row[j];
  }
  return static_cast<Index>(std::accumulate(counts, counts + filled.cols, 0.0));
}

}  // namespace

ModelParts fit_imputed(const Context& context, const Collectives& ranks, const RowSource& data,
                       FitOptions options) {
  const auto begin = std::chrono::steady_clock::now();
  if (options.components.rule == Components::Rule::intrinsic)
    throw InputError("the intrinsic dimension needs complete data");
  Samples shape(MatrixView{nullptr, data.type, data.rows, data.cols});
  shape.join(ranks);  // an empty shard need not know the type or the columns
  const ElementType type = result_type_of(shape.type());
  const Index held = matrix_bytes(type, data.rows, shape.cols()) + data.rows * shape.cols();
  require_memory(1.25 * to_double(held), context.memory_limit());
  ContextOptions smaller = context.options();
  if (smaller.memory_limit > 0) smaller.memory_limit -= held;
  const Context rest = context.with(smaller);

  Matrix filled(type, data.rows, shape.cols());
  Matrix gaps(ElementType::uint8, data.rows, shape.cols());
  read_into(context, data, filled.mutable_view());
  std::vector<double> weights(options.weights.begin(), options.weights.end());
  const Index empty_rows = discount_empty_rows(ranks, filled, weights);
  options.weights = weights;
  Samples samples(filled);
  samples.join(ranks);
  samples.weigh(ranks, options.weights);
  options.missing = Missing::error;
  const Request request(samples, options);
  std::vector<double> means;
  const Index cells = with_real_type(type, [&]<class T>(T) {
    return fill_with_means<T>(ranks, samples, gaps.mutable_view(), filled.mutable_view(), means);
  });

  FitOptions first{.standardize = options.standardize,
                   .seed = options.seed,
                   .center = options.center,
                   .weights = options.weights};
  const bool has_count =
      request.selection.fixed_count().value_or(filled.cols()) < request.selection.rank_limit();
  if (has_count) first.components = options.components;
  const ModelParts start = has_count ? fit_request(rest, Request(samples, first), ranks)
                                     : cross_validated_start(rest, ranks, Request(samples, first),
                                                             means, gaps, filled.mutable_view());
  Report refined;
  if (imputation_rank(start) > 0 && start.report.rank > 0 && request.selection.rank_limit() > 1)
    refined = refine_gaps(rest, ranks, request, start, gaps, cells, filled.mutable_view());

  ModelParts parts = fit_request(rest, request, ranks);
  parts.missing = Missing::impute;
  Report& report = parts.report;
  report.gaps = refined.gaps;
  report.gaps.filled_cells = cells;
  report.gaps.dropped_rows = empty_rows;
  report.peak_bytes =
      held + std::max({report.peak_bytes, start.report.peak_bytes, refined.peak_bytes});
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  report.stages.insert(report.stages.begin(), {"imputation", seconds - report.seconds});
  report.seconds = seconds;
  return parts;
}

}  // namespace gpupca::detail
