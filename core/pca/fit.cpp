#include "gpupca/fit.hpp"

#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/manifold/dimension.hpp"
#include "core/pca/imputed_fit.hpp"
#include "core/pca/results.hpp"
#include "core/runtime/device_copy.hpp"
#include "core/runtime/validation.hpp"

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

Model fit_samples(const Context& context, const Collectives& ranks, Samples data,
                  FitOptions options) {
  const Missing missing = std::exchange(options.missing, Missing::error);
  if (data.is_in_own_view()) require_valid_view(data.own(), "the data");
  data.join(ranks);
  data.weigh(ranks, options.weights);
  const Request request(std::move(data), options);
  try {
    ModelParts parts = fit_request(context, request, ranks);
    parts.missing = missing;
    return Model(std::move(parts), context);
  } catch (const MissingValueError& error) {
    throw MissingValueError(error.cause(),
                            "; set FitOptions::missing to Missing::impute or Missing::drop");
  }
}

Model fit_source(const Context& context, const Collectives& ranks, const RowSource& source,
                 const FitOptions& options) {
  require_valid_source(source);
  const Index limit = context.memory_limit();
  if (source.rows == 0 || !is_worth_holding(source, options.solver, limit))
    return fit_samples(context, ranks, Samples(source, limit), options);
  Matrix buffer(source.type, source.rows, source.cols);
  ContextOptions smaller = context.options();
  if (smaller.memory_limit > 0)
    smaller.memory_limit -= buffer.rows() * buffer.cols() * size_of(buffer.type());
  const Samples held(read_rows(source, 0, buffer.mutable_view()));
  return Model(fit_samples(context.with(smaller), ranks, held, options).parts(), context);
}

Model fit_complete_rows(const Context& context, const Collectives& ranks, const RowSource& data,
                        const std::vector<Index>& complete, FitOptions options) {
  std::vector<double> weights;
  if (!options.weights.empty()) {
    checked_weights(options.weights, data.rows);
    for (const Index row : complete) weights.push_back(options.weights[row]);
  }
  options.weights = weights;
  const RowSource rows = selected_rows(context, data, complete);
  if (options.components.rule != Components::Rule::intrinsic || !ranks.is_alone())
    return fit_source(context, ranks, rows, options);
  Matrix all(rows.type, rows.rows, rows.cols);
  return fit(context, read_rows(rows, 0, all.mutable_view()), options);
}

/// Nothing if the options allow no gaps, or no rank has any.
std::optional<Model> fit_incomplete(const Context& context, const Collectives& ranks,
                                    const RowSource& data, const FitOptions& options) {
  if (options.missing == Missing::error) return std::nullopt;
  const std::vector<Index> complete = complete_rows(context, data);
  Table rows(1, 2);
  rows(0, 0) = to_double(data.rows);
  rows(0, 1) = to_double(std::ssize(complete));
  ranks.sum(rows);
  const auto incomplete = static_cast<Index>(rows(0, 0) - rows(0, 1));
  if (incomplete == 0) return std::nullopt;
  if (options.missing == Missing::impute)
    return Model(fit_imputed(context, ranks, data, options), context);
  if (rows(0, 1) < 2) {
    throw InputError(
        text(incomplete, " of the ", static_cast<Index>(rows(0, 0)),
             " rows have missing values, so dropping them leaves too few; impute them instead"));
  }
  ModelParts parts = fit_complete_rows(context, ranks, data, complete, options).parts();
  parts.report.gaps.dropped_rows = incomplete;
  return Model(std::move(parts), context);
}

std::optional<Model> fit_incomplete(const Context& context, const Collectives& ranks,
                                    MatrixView data, const FitOptions& options) {
  if (options.missing == Missing::error) return std::nullopt;
  require_valid_view(data, "the data");
  if (data.memory == Memory::host) return fit_incomplete(context, ranks, source_of(data), options);
  Matrix copy(data.type, data.rows, data.cols);
  copy_to_host(context, data, copy.mutable_view());
  return fit_incomplete(context, ranks, source_of(copy), options);
}

Model fit_rows(const Context& context, const Collectives& ranks, const RowSource& data,
               const FitOptions& options) {
  std::optional<Model> model = fit_incomplete(context, ranks, data, options);
  return model ? std::move(*model) : fit_source(context, ranks, data, options);
}

Model fit_rows(const Context& context, const Collectives& ranks, MatrixView data,
               FitOptions options) {
  if (std::optional<Model> model = fit_incomplete(context, ranks, data, options))
    return std::move(*model);
  if (options.components.rule == Components::Rule::intrinsic && ranks.is_alone()) {
    if (!options.weights.empty()) throw InputError("the intrinsic dimension takes no weights");
    options.components = intrinsic_count(context, data, options.standardize);
  }
  return fit_samples(context, ranks, Samples(data), options);
}

Model fit_rows(const Context& context, const Collectives& ranks, const SparseView& data,
               const FitOptions& options) {
  return fit_samples(context, ranks, Samples(data), options);
}

void require_same_options(const Collectives& ranks, const FitOptions& options) {
  const Components& k = options.components;
  const Table all = ranks.gather(
      {static_cast<double>(k.rule), to_double(k.count), k.fraction,
       static_cast<double>(options.solver), static_cast<double>(options.whiten),
       options.standardize ? 1.0 : 0, options.center ? 1.0 : 0, options.tolerance.value_or(0),
       static_cast<double>(options.seed), static_cast<double>(options.missing),
       to_double(options.ddof), k.is_limit ? 1.0 : 0});
  for (Index rank = 1; rank < all.rows(); ++rank) {
    if (all.row(rank) != all.row(0))
      throw InputError(text("rank ", rank, " has other options for the fit than rank 0"));
  }
}

template <class Rows>
Model fit_together(const Context& context, Communicator& communicator, const Rows& shard,
                   const FitOptions& options) {
  const Collectives ranks(&communicator);
  std::optional<Model> model;
  ranks.run([&] {
    require_same_options(ranks, options);
    model = fit_rows(context, ranks, shard, options);
  });
  return std::move(*model);
}

/// An SVD is a fit that does not center, and that also gives the left singular vectors.
TruncatedSvd svd_into(const Context& context, MatrixView data, std::optional<MutableView> u,
                      const SvdOptions& options) {
  if (options.components.rule == Components::Rule::mle) {
    throw InputError("mle applies to a PCA, not to an SVD without centering");
  }
  Request request(Samples(data), Preparation::none,
                  {.components = options.components,
                   .solver = options.solver,
                   .tolerance = options.tolerance,
                   .seed = options.seed});
  if (u) {
    const std::optional<Index> count = request.selection.fixed_count();
    if (!count) throw InputError("an SVD into the caller's memory needs a count of components");
    require_output(data, *u, *count);
    request.output = *u;
  }
  Matrix own;
  request.left_vectors = [&](Index k) {
    return u ? *u : (own = Matrix(request.contract.result_type(), data.rows, k)).mutable_view();
  };
  ModelParts parts = fit_request(context, request);
  return {std::move(own), std::move(parts.singular_values), std::move(parts.components),
          std::move(parts.report)};
}

}  // namespace

Model fit(const Context& context, MatrixView data, const FitOptions& options) {
  return fit_rows(context, Collectives(), data, options);
}

Model fit(const Context& context, const RowSource& data, const FitOptions& options) {
  return fit_rows(context, Collectives(), data, options);
}

Model fit(const Context& context, const SparseView& data, const FitOptions& options) {
  return fit_rows(context, Collectives(), data, options);
}

Model fit(const Context& context, Communicator& ranks, MatrixView shard,
          const FitOptions& options) {
  return fit_together(context, ranks, shard, options);
}

Model fit(const Context& context, Communicator& ranks, const RowSource& shard,
          const FitOptions& options) {
  return fit_together(context, ranks, shard, options);
}

Model fit(const Context& context, Communicator& ranks, const SparseView& shard,
          const FitOptions& options) {
  return fit_together(context, ranks, shard, options);
}

FitTransformResult fit_transform(const Context& context, MatrixView data,
                                 const FitOptions& options) {
  Model model = fit(context, data, options);
  Matrix scores = model.on(context).transform(data);
  return {std::move(model), std::move(scores)};
}

FitTransformResult fit_transform(const Context& context, const SparseView& data,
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
