// What a model computes from sparse samples S. With the components V and the features' scales D,
// the scores are S (V / D)' - 1 mean' (V / D)', which takes time in proportion to the stored
// entries.

#include <cmath>
#include <numeric>

#include "core/base/host_memory.hpp"
#include "core/base/sparse_entries.hpp"
#include "core/base/text.hpp"
#include "core/linalg/scaling.hpp"
#include "core/model/projection.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/sparse_operand.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca {
namespace {

void require_features(const Model& model, const SparseView& data) {
  require_valid_offsets(data);
  if (data.cols != model.n_features())
    throw InputError(
        text("the model takes ", model.n_features(), " features, but the input has ", data.cols));
}

/// Whether subtracting the mean after the product, in float64, leaves the digits that the scores
/// need.
bool may_center_afterwards(const ModelParts& model, ElementType type) {
  double squares = 0;
  for (std::size_t j = 0; j < model.mean.size(); ++j)
    squares += squared(model.mean[j] / (model.scale.empty() ? 1 : model.scale[j]));
  const double allowed_loss = type == ElementType::float32 ? 1e7 : 300;
  return model.singular_values.empty() ||
         std::sqrt(squares) <= allowed_loss * score_deviations(model)[0];
}

/// `out` has a column for each component, and `weights` multiply them.
void write_scores(const Context& context, const ModelParts& model, const SparseView& data,
                  const std::vector<double>& weights, MutableView out) {
  const bool is_cuda = context.options().backend == BackendKind::cuda;
  const BackendGuard guard(context, is_cuda ? BackendKind::cuda : BackendKind::cpu);
  Workspace ws(guard.backend(), context.options());
  ws.timer().begin("transform");
  SparseOperand matrix(ws, data);
  require_finite(matrix.view());
  const Index tile = std::max<Index>(8, ws.costs().least_block);
  for (Index first = 0; first < out.cols && out.rows > 0; first += tile) {
    ws.timer().report(to_double(first) / to_double(out.cols));
    const Index count = std::min(tile, out.cols - first);
    Table axes = download(ws, model.components.view().row_range(first, count).transposed());
    Table terms = scaling_terms({weights.begin() + first, weights.begin() + first + count});
    for (Index j = 0; j < data.cols; ++j) {
      for (Index c = 0; c < count; ++c) {
        if (!model.scale.empty()) axes(j, c) /= model.scale[j];
        terms(Centered::kShift, c) += (model.mean[j] + model.mean_remainder[j]) * axes(j, c);
      }
    }
    const Buffer scores = ws.allocate(ElementType::float64, data.rows, count);
    matrix.multiply(false, upload(ws, axes.view(), ElementType::float64), scores);
    ws.backend().convert({scores, upload(ws, terms.view(), ElementType::float64)}, scores);
    const std::vector<double> squares =
        squared_norms(ws, ws.copy(scores, out.type).view().transposed());
    if (!std::isfinite(std::accumulate(squares.begin(), squares.end(), 0.0)))
      throw InputError(
          text("the values are too large: their results are beyond ", name_of(out.type)));
    copy_out(ws, scores, out.col_range(first, count));
  }
}

/// For what needs each sample's every feature.
std::vector<double> measure_by_chunks(const Model& model, const Context& context,
                                      const SparseView& data,
                                      std::vector<double> (Model::*measure)(MatrixView) const) {
  require_features(model, data);
  const RowSource rows = source_of(data);
  require_finite(data);
  const Model quiet = model.on(context.without_progress());
  std::vector<double> all;
  for_each_chunk(context, rows, [&](MatrixView chunk, Index /*first*/) {
    const std::vector<double> part = (quiet.*measure)(chunk);
    all.insert(all.end(), part.begin(), part.end());
  });
  return all;
}

}  // namespace

Matrix Model::transform(const SparseView& data) const {
  require_features(*this, data);
  const ElementType type = result_type_of(components().type(), data.type);
  if (parts_->whiten == Whitening::zca || !may_center_afterwards(*parts_, type))
    return read_all(context_, transform(source_of(data)));
  require_memory(to_double(data.rows) * to_double(n_outputs()) * to_double(size_of(type)),
                 context_.memory_limit());
  Matrix out(type, data.rows, n_outputs());
  const std::vector<double> weights = parts_->whiten == Whitening::pca
                                          ? inverses_of(score_deviations(*parts_))
                                          : std::vector<double>(n_components(), 1);
  write_scores(context_, *parts_, data, weights, out.mutable_view());
  return out;
}

std::vector<double> Model::hotelling_t2(const SparseView& data) const {
  if (!may_center_afterwards(*parts_, result_type_of(components().type(), data.type)))
    return measure_by_chunks(*this, context_, data, &Model::hotelling_t2);
  require_features(*this, data);
  require_memory(8 * to_double(data.rows) * to_double(n_components()), context_.memory_limit());
  Table whitened(data.rows, n_components());
  write_scores(context_, *parts_, data, inverses_of(score_deviations(*parts_)),
               whitened.mutable_view());
  std::vector<double> sums(data.rows);
  for (Index i = 0; i < data.rows; ++i) {
    for (Index c = 0; c < n_components(); ++c) sums[i] += squared(whitened(i, c));
  }
  return sums;
}

std::vector<double> Model::reconstruction_error(const SparseView& data) const {
  return measure_by_chunks(*this, context_, data, &Model::reconstruction_error);
}

std::vector<double> Model::log_likelihood(const SparseView& data) const {
  return measure_by_chunks(*this, context_, data, &Model::log_likelihood);
}

}  // namespace gpupca
