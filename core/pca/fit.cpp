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
  const double bytes = real(row_bytes) * real(source.rows);
  const bool one_pass = solver == Solver::automatic || solver == Solver::covariance;
  return 2 * bytes <= real(limit) && (!one_pass || bytes < 12 * squared(real(source.cols)) ||
                                      source.rows <= chunk_rows(limit, row_bytes));
}

void require_same_options(const Team& team, const FitOptions& options) {
  const Components& k = options.components;
  const Table all = team.gather({static_cast<double>(k.rule), real(k.count), k.fraction,
                                 static_cast<double>(options.solver),
                                 static_cast<double>(options.whiten), options.standardize ? 1.0 : 0,
                                 options.tolerance.value_or(0), static_cast<double>(options.seed)});
  for (Index rank = 1; rank < all.rows(); ++rank) {
    if (all.row(rank) != all.row(0))
      throw InputError(text("rank ", rank, " has other options for the fit than rank 0"));
  }
}

Model fit_samples(const Context& context, const Team& team, Samples data,
                  const FitOptions& options) {
  if (data.source() == nullptr) require_valid_view(data.own(), "the data");
  data.join(team);
  const Request request(std::move(data), options);
  if (!team.is_alone()) require_same_options(team, options);
  return fit_request(context, request, options.whiten, team);
}

Model fit_source(const Context& context, const Team& team, const RowSource& source,
                 const FitOptions& options) {
  require_valid_source(source);
  const Index limit = context.memory_limit();
  if (source.rows == 0 || !is_worth_holding(source, options.solver, limit))
    return fit_samples(context, team, Samples(source, limit), options);
  Matrix room(source.type, source.rows, source.cols);
  ContextOptions beside = context.options();
  if (beside.memory_limit > 0)
    beside.memory_limit -= room.rows() * room.cols() * size_of(room.type());
  const Samples held(read_rows(source, 0, room.mutable_view()));
  return Model(fit_samples(context.with(beside), team, held, options).parts(), context);
}

template <class Fit>
Model fit_together(Communicator& ranks, const Fit& fit) {
  const Team team(&ranks);
  std::optional<Model> model;
  team.run([&] { model = fit(team); });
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
  svd.report = run_on_best_backend(context, request, [&](Job& job) {
    Loaded loaded = load(job, request);
    Dataset& dataset = loaded.data;
    const Decomposition found = decompose(job, loaded, request);
    svd.s.clear();
    for (const double value : found.values) {
      if (svd.s.empty())
        require_in_range(std::sqrt(value) / dataset.unit(), type, "singular value");
      svd.s.push_back(rounded_to(type, std::sqrt(value) / dataset.unit()));
    }
    job.begin_stage("back-projection");
    const MatrixView right = found.components;
    Random random(~options.seed);
    const Buffer left = project_back(job, dataset.centered(right.type), right, found.values,
                                     request.contract, random)
                            .vectors;
    job.begin_stage("output");
    svd.vt = download(job, right, type);
    scale_rows(job, left, fix_signs(svd.vt.mutable_view()));
    if (!u) svd.u = Matrix(type, data.rows, right.rows);
    job.read(left.view().transposed(), u.value_or(svd.u.mutable_view()));
    return found.report;
  });
  return svd;
}

}  // namespace

Model fit(const Context& context, MatrixView data, const FitOptions& options) {
  FitOptions resolved = options;
  if (options.components.rule == Components::Rule::intrinsic)
    resolved.components = intrinsic_count(context, data, options.standardize);
  return fit_samples(context, Team(), Samples(data), resolved);
}

Model fit(const Context& context, const RowSource& data, const FitOptions& options) {
  return fit_source(context, Team(), data, options);
}

Model fit(const Context& context, Communicator& ranks, MatrixView shard,
          const FitOptions& options) {
  return fit_together(
      ranks, [&](const Team& team) { return fit_samples(context, team, Samples(shard), options); });
}

Model fit(const Context& context, Communicator& ranks, const RowSource& shard,
          const FitOptions& options) {
  return fit_together(ranks,
                      [&](const Team& team) { return fit_source(context, team, shard, options); });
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
