#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "core/base/cholesky.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/linalg/scaling.hpp"
#include "core/manifold/bottom_vectors.hpp"
#include "core/manifold/dimension.hpp"
#include "core/manifold/neighbors.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/reason.hpp"

namespace gpupca {
namespace {

/// w with G w = 1, scaled to sum to 1. G gets `regularization` of its trace added to its diagonal.
bool solve_weights(Table& gram, double regularization, double* weights) {
  const Index count = gram.rows();
  double trace = 0;
  for (Index i = 0; i < count; ++i) trace += gram(i, i);
  for (Index i = 0; i < count; ++i) gram(i, i) += trace > 0 ? regularization * trace : 1;
  const Table factor = cholesky(gram);
  std::fill_n(weights, count, 1.0);
  for (Index i = 0; i < count; ++i) {
    if (!(squared(factor(i, i)) > 1e-14 * trace)) return false;
    for (Index j = 0; j < i; ++j) weights[i] -= factor(i, j) * weights[j];
    weights[i] /= factor(i, i);
  }
  for (Index i = count; i-- > 0;) {
    weights[i] /= factor(i, i);
    for (Index j = 0; j < i; ++j) weights[j] -= factor(i, j) * weights[i];
  }
  const double sum = std::accumulate(weights, weights + count, 0.0);
  for (Index i = 0; i < count; ++i) weights[i] /= sum;
  return true;
}

/// The weights that best rebuild each query from its neighbors.
SparseRows weights_of(const Context& context, const Points& samples, MatrixView queries,
                      Neighbors neighbors, double regularization) {
  const Index k = neighbors.count;
  SparseRows w{k, std::move(neighbors.indices), std::vector<double>(queries.rows * k)};
  const double flops = to_double(k * k) * to_double(2 * queries.cols + k + 20);
  for_row_ranges(context, "weights", queries.rows, flops, [&](Index first, Index count) {
    Differences differences(samples.view, samples.unit, k);
    Table gram(k, k);
    for (Index i = first; i < first + count; ++i) {
      differences.set_origin(queries.row_range(i, 1));
      const MatrixView rows = differences.of(std::span(w.columns).subspan(i * k, k));
      differences.backend().gemm(1, rows, rows.transposed(), gram.mutable_view(), false);
      if (!solve_weights(gram, regularization, &w.entries[i * k]))
        throw InputError(
            "the neighbors of a sample do not settle its weights; raise the regularization");
    }
  });
  return w;
}

void require_regularization(double fraction) {
  if (!(fraction >= 0 && fraction < 1e100))
    throw InputError(text("the regularization must be 0 or more, not ", fraction));
}

EmbeddingParts checked_embedding(EmbeddingParts parts) {
  const Index distinct = parts.samples.rows();
  const auto is_sample = [&](Index row) { return row >= 0 && row < distinct; };
  if (parts.coordinates.rows() != distinct || parts.coordinates.type() != ElementType::float64 ||
      parts.coordinates.cols() != std::ssize(parts.values) ||
      !std::all_of(parts.rows.begin(), parts.rows.end(), is_sample)) {
    throw InputError("the parts of the embedding do not agree");
  }
  require_regularization(parts.regularization);
  return parts;
}

}  // namespace

Embedding::Embedding(EmbeddingParts parts, const Context& context)
    : parts_(std::make_shared<const EmbeddingParts>(checked_embedding(std::move(parts)))),
      context_(context.without_progress()),
      samples_(std::make_shared<const Points>(context_, parts_->samples)) {}

Embedding Embedding::on(Context context) const {
  Embedding embedding = *this;
  embedding.context_ = std::move(context);
  return embedding;
}

Matrix Embedding::coordinates() const {
  const MatrixView distinct = parts_->coordinates;
  Matrix all(ElementType::float64, std::ssize(parts_->rows), distinct.cols);
  for (Index i = 0; i < all.rows(); ++i)
    std::copy_n(distinct.at<double>(parts_->rows[i]), distinct.cols,
                all.mutable_view().at<double>(i));
  return all;
}

double Embedding::reconstruction_error() const {
  return std::accumulate(parts_->values.begin(), parts_->values.end(), 0.0);
}

Matrix Embedding::transform(MatrixView data) const {
  const MatrixView known = parts_->coordinates;
  Matrix placed(ElementType::float64, data.rows, known.cols);
  if (data.rows == 0) return placed;
  const Points& samples = *samples_;
  const Points queries(context_, data);
  const SparseRows w = weights_of(context_, samples, queries.view,
                                  find_neighbors(context_, samples, &queries, parts_->neighbors),
                                  parts_->regularization);
  for (Index i = 0; i < data.rows; ++i) {
    for (Index j = 0; j < known.cols; ++j) {
      double sum = 0;
      for (Index at = i * w.width; at < (i + 1) * w.width; ++at)
        sum += w.entries[at] * *known.at<double>(w.columns[at], j);
      *placed.mutable_view().at<double>(i, j) = sum;
    }
  }
  return placed;
}

Embedding locally_linear_embedding(const Context& context, MatrixView data,
                                   const LleOptions& options) {
  const Components::Rule rule = options.components.rule;
  if (rule != Components::Rule::count && rule != Components::Rule::intrinsic)
    throw InputError("an embedding takes a count of dimensions, or intrinsic");
  require_regularization(options.regularization);
  const BackendGuard host(context, BackendKind::cpu);
  Workspace ws(host.backend(), context.options());
  ws.timer().begin("neighbors");
  Points points(context, data);
  EmbeddingParts parts;
  parts.rows = points.drop_duplicates();
  parts.neighbors = options.neighbors;
  parts.regularization = options.regularization;
  const Index distinct = points.view.rows;
  if (distinct <= options.neighbors) {
    throw InputError(text(options.neighbors,
                          " neighbors need more distinct samples than that, but the data has ",
                          distinct));
  }
  const bool is_intrinsic = rule == Components::Rule::intrinsic;
  Index count = options.components.count;
  if (const Index most = std::min(data.cols, distinct - 1);
      !is_intrinsic && (count < 1 || count > most)) {
    throw InputError(text("cannot embed in ", count, " dimensions: ", distinct,
                          " distinct samples of ", data.cols, " features allow from 1 to ", most));
  }
  Report& report = parts.report;
  Neighbors neighbors = find_neighbors(context, points, nullptr, options.neighbors, &report);
  if (is_intrinsic) count = intrinsic_count(context, points, neighbors);

  ws.timer().begin("weights");
  const SparseRows w =
      weights_of(context, points, points.view, std::move(neighbors), options.regularization);
  BottomVectors found = bottom_vectors(ws, w, count, options.seed);
  fix_signs(found.vectors.mutable_view());
  parts.coordinates = Matrix(found.vectors.view().transposed(), ElementType::float64);
  parts.values = std::move(found.values);
  parts.samples = std::move(points.copy);

  report.solver = Solver::lanczos;
  report.precision = ElementType::float64;
  const Attempt& search = report.attempts.back();
  report.reason = text(
      describe_backend(report), "; ",
      search.arithmetic == Arithmetic::exact_integer ? "exact integer" : name_of(search.precision),
      " products for the neighbors",
      search.outcome == Outcome::accepted ? "" : " and some distances directly",
      ", then sparse LU factors and Lanczos on the cpu");
  report.rank = count;
  report.max_residual = found.max_residual;
  report.products = found.products;
  report.stages = ws.timer().finish();
  report.seconds = 0;
  for (const StageTime& stage : report.stages) report.seconds += stage.seconds;
  return Embedding(std::move(parts), context);
}

}  // namespace gpupca
