#include "gpupca/fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/data/back_projection.hpp"
#include "core/data/products.hpp"
#include "core/manifold/dimension.hpp"
#include "core/pca/decomposition.hpp"
#include "core/pca/results.hpp"
#include "core/runtime/backend_choice.hpp"
#include "core/runtime/validation.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

/// Whether to read a source once and keep it: a pass would not be enough, or saves no memory.
bool is_worth_holding(const RowSource& source, Solver solver, Index limit) {
  const Index row_bytes = matrix_bytes(source.type, 1, source.cols);
  const double bytes = to_double(row_bytes) * to_double(source.rows);
  const bool one_pass = solver == Solver::automatic || solver == Solver::covariance;
  return 2 * bytes <= to_double(limit) &&
         (!one_pass || bytes < 12 * squared(to_double(source.cols)) ||
          source.rows <= chunk_rows(limit, row_bytes));
}

void require_same_options(const Collectives& ranks, const FitOptions& options) {
  const Components& k = options.components;
  const Table all =
      ranks.gather({static_cast<double>(k.rule), to_double(k.count), k.fraction,
                    static_cast<double>(options.solver), static_cast<double>(options.whiten),
                    options.standardize ? 1.0 : 0, options.tolerance.value_or(0),
                    static_cast<double>(options.seed)});
  for (Index rank = 1; rank < all.rows(); ++rank) {
    if (all.row(rank) != all.row(0))
      throw InputError(text("rank ", rank, " has other options for the fit than rank 0"));
  }
}

Model fit_samples(const Context& context, const Collectives& ranks, Samples data,
                  const FitOptions& options) {
  if (data.source() == nullptr) require_valid_view(data.own(), "the data");
  data.join(ranks);
  const Request request(std::move(data), options);
  if (!ranks.is_alone()) require_same_options(ranks, options);
  return fit_request(context, request, options.whiten, ranks);
}

Model fit_source(const Context& context, const Collectives& ranks, const RowSource& source,
                 const FitOptions& options) {
  require_valid_source(source);
  const Index limit = context.memory_limit();
  if (source.rows == 0 || !is_worth_holding(source, options.solver, limit))
    return fit_samples(context, ranks, Samples(source, limit), options);
  Matrix buffer(source.type, source.rows, source.cols);
  ContextOptions beside = context.options();
  if (beside.memory_limit > 0)
    beside.memory_limit -= buffer.rows() * buffer.cols() * size_of(buffer.type());
  const Samples held(read_rows(source, 0, buffer.mutable_view()));
  return Model(fit_samples(context.with(beside), ranks, held, options).parts(), context);
}

template <class Fit>
Model fit_together(Communicator& communicator, const Fit& fit) {
  const Collectives ranks(&communicator);
  std::optional<Model> model;
  ranks.run([&] { model = fit(ranks); });
  return std::move(*model);
}

TruncatedSvd svd_into(const Context& context, MatrixView data, std::optional<MutableView> u,
                      const SvdOptions& options) {
  if (options.components.rule == Components::Rule::mle) {
    throw InputError("mle applies to a PCA, not to an SVD without centering");
  }
  Request request(Samples(data), Preparation::none, options);
  if (u) {
    const std::optional<Index> count = request.selection.fixed_count();
    if (!count) throw InputError("an SVD into the caller's memory needs a count of components");
    require_output(data, *u, *count);
    request.output = *u;
  }
  const ElementType type = request.contract.result_type();
  TruncatedSvd svd;
  svd.report = run_on_best_backend(context, request, [&](Workspace& ws) {
    Loaded loaded = load(ws, request);
    Dataset& dataset = loaded.data;
    const Decomposition found = decompose(ws, loaded, request);
    svd.s.clear();
    for (const double value : found.values) {
      if (svd.s.empty())
        require_in_range(std::sqrt(value) / dataset.unit(), type, "singular value");
      svd.s.push_back(rounded_to(type, std::sqrt(value) / dataset.unit()));
    }
    ws.timer().begin("back-projection");
    const MatrixView right = found.components;
    Random random(~options.seed);
    const Buffer left = project_back(ws, dataset.centered(right.type), right, found.values,
                                     request.contract, random)
                            .vectors;
    ws.timer().begin("output");
    svd.vt = download(ws, right, type);
    scale_rows(ws, left, fix_signs(svd.vt.mutable_view()));
    if (!u) svd.u = Matrix(type, data.rows, right.rows);
    copy_out(ws, left.view().transposed(), u.value_or(svd.u.mutable_view()));
    return found.report;
  });
  return svd;
}

}  // namespace

Model fit(const Context& context, MatrixView data, const FitOptions& options) {
  FitOptions resolved = options;
  if (options.components.rule == Components::Rule::intrinsic)
    resolved.components = intrinsic_count(context, data, options.standardize);
  return fit_samples(context, Collectives(), Samples(data), resolved);
}

Model fit(const Context& context, const RowSource& data, const FitOptions& options) {
  return fit_source(context, Collectives(), data, options);
}

Model fit(const Context& context, Communicator& ranks, MatrixView shard,
          const FitOptions& options) {
  return fit_together(ranks, [&](const Collectives& ranks) {
    return fit_samples(context, ranks, Samples(shard), options);
  });
}

Model fit(const Context& context, Communicator& ranks, const RowSource& shard,
          const FitOptions& options) {
  return fit_together(
      ranks, [&](const Collectives& ranks) { return fit_source(context, ranks, shard, options); });
}

FitTransformResult fit_transform(const Context& context, MatrixView data,
                                 const FitOptions& options) {
  Model model = fit(context, data, options);
  Matrix scores = model.on(context).transform(data);
  return {std::move(model), std::move(scores)};
}

TruncatedSvd truncated_svd(const Context& context, MatrixView data, const SvdOptions& options) {
  return svd_into(context, data, std::nullopt, options);
}

TruncatedSvd truncated_svd(const Context& context, MatrixView data, MutableView u,
                           const SvdOptions& options) {
  return svd_into(context, data, u, options);
}

}  // namespace gpupca
