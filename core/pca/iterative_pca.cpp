// Each iteration moves the components by one step of subspace iteration on the filled data, and
// then fills the gaps from them. Each component is shrunk by 1 - noise / its eigenvalue.

#include "core/pca/iterative_pca.hpp"

#include <numeric>

#include "core/eigen/ritz.hpp"
#include "core/linalg/orthonormal.hpp"
#include "core/linalg/scaling.hpp"
#include "core/model/imputation.hpp"
#include "core/runtime/backend_choice.hpp"
#include "core/runtime/panels.hpp"

namespace gpupca::detail {
namespace {

constexpr Index kMostIterations = 1000;
constexpr Index kUsualIterations = 20;
/// The noise falls by at most this factor in a step. If it vanished at once, as on data of exactly
/// low rank, a spare component would keep the errors of the first estimates.
constexpr double kFastestCooling = 0.7;

/// The moves at which the filled cells count as settled, as a fraction of the residuals; both are
/// root mean squares. Even 3% changes an estimate's error by only about 0.1%. Where a step is
/// cheap, more digits cost nothing.
double settled_fraction(const Samples& data, Index rank) {
  return std::clamp(2e-10 * to_double(data.rows()) * to_double(data.cols()) * to_double(rank), 1e-4,
                    0.03);
}

/// The fused product if it applies, which saves converting the data.
ProductKind product_for(const DataMatrix& data, ElementType type) {
  const DataProfile profile = data.profile();
  for (const ProductKind& kind : data.workspace().capabilities().products) {
    if (kind.operation == Operation::fused && kind.input == profile.type &&
        kind.accumulator == type && profile.mean_is_small)
      return kind;
  }
  return ProductKind::floating_point(Operation::two_gemms, type);
}

class Iteration {
 public:
  Iteration(Workspace& ws, const Request& request, const ModelParts& start, MatrixView gaps,
            MutableView filled)
      : ws_(ws),
        request_(request),
        rank_(imputation_rank(start)),
        gaps_(make_resident(ws, gaps)),
        copy_(make_resident(ws, filled)),
        filled_(ws.can_read(filled) ? filled : copy_.writable) {
    // float32 resolves the eigenvalues down to about 1e-4 of the largest.
    const std::vector<double>& singular = start.singular_values;
    const bool is_mild = singular[rank_ - 1] > 1e-2 * singular[0] && singular[0] < 1e15 &&
                         singular[0] > 1e-15 && start.report.precision == ElementType::float32;
    // Spare vectors speed up the last components, whose neighbors are close.
    const Index size =
        std::min(request.selection.rank_limit(), rank_ + std::max<Index>(4, rank_ / 4));
    basis_ = ws.allocate(is_mild ? filled.type : ElementType::float64, size, filled.cols);
    copy_in(ws, start.components.view().row_range(0, rank_), basis_.rows(0, rank_));
    Random random(request.options.seed);
    complete_basis(ws, random, basis_, rank_);
  }

  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] MatrixView filled() const { return filled_; }

  /// Returns whether the cells, of which all ranks have `missing_cells`, have settled.
  bool step(Index missing_cells) {
    DenseData data(ws_, request_.data.moved_to(filled_), request_.preparation);
    const ColumnStatistics& columns = data.columns();
    ws_.timer().begin("imputation");
    std::vector<double> factors = improve_basis(data);
    const double rest =
        std::max(0.0, columns.total - std::accumulate(factors.begin(), factors.end(), 0.0));
    const double noise = noise_eigenvalue(rest, columns.reported_samples, filled_.cols, rank_);
    const double per_unit = 1 / squared(columns.unit);
    noise_ = std::max(noise * per_unit, kFastestCooling * noise_);
    for (double& value : factors)
      value = value * per_unit > noise_ ? 1 - noise_ / (value * per_unit) : 0;
    const std::vector<double> moves = refill(columns, factors);

    double moved = 0;
    double magnitude = columns.total;
    for (Index j = 0; j < filled_.cols; ++j) {
      moved += moves[j] * squared(columns.factors[j]);
      magnitude +=
          columns.weight * squared((columns.shift[j] + columns.rest[j]) * columns.factors[j]);
    }
    const double rounding =
        squared(epsilon_of(filled_.type)) * (16 * magnitude + 400 * columns.total);
    if (first_moved_ == 0) first_moved_ = moved * per_unit;
    // Moves that are small from the start may only be slow, so they must also have shrunk tenfold.
    const double allowed = rounding + (moved * per_unit <= first_moved_ / 100
                                           ? squared(settled_fraction(request_.data, rank_)) * rest
                                           : 0);
    const bool is_cool = kFastestCooling * noise_ <= (noise + rounding) * per_unit;
    return ws_.ranks().all(is_cool && moved / to_double(missing_cells) <=
                                          allowed / columns.weight / to_double(filled_.cols));
  }

 private:
  /// Multiplies the basis by A' A, and sorts it by Rayleigh-Ritz. Returns the leading Ritz values.
  std::vector<double> improve_basis(DataMatrix& data) {
    const MatrixView basis = basis_;
    const ElementType type = basis.type;
    const Buffer images = ws_.allocate(type, basis.rows, basis.cols);
    data.implicit_operator({Side::scatter, type, product_for(data, type)}).apply(basis, images);
    const Buffer projected = ws_.allocate(type, basis.rows, basis.rows);
    ws_.backend().gemm(1, images, basis.transposed(), projected, false);
    RitzPairs ritz = leading_pairs(ws_, ws_.copy(projected, ElementType::float64), basis.rows);
    ws_.backend().gemm(1, ws_.copy(ritz.vectors, type), images, basis_, false);
    factor_rows(ws_, basis_);
    if (!ws_.ranks().is_alone()) basis_ = broadcast_matrix(ws_, basis_);
    ritz.values.resize(rank_);
    return std::move(ritz.values);
  }

  /// Gives the gaps their entries of A V' diag(factors) V, in the data's units. Returns each
  /// column's sum of squared moves.
  std::vector<double> refill(const ColumnStatistics& columns, const std::vector<double>& factors) {
    Backend& backend = ws_.backend();
    const MatrixView v = basis_.rows(0, rank_);
    // The estimates are [scores, 1] times `loadings`, whose last row is the mean.
    std::vector<double> units = columns.deviation;
    for (double& unit : units) unit /= columns.unit;
    const Buffer loadings = ws_.allocate(v.type, rank_ + 1, v.cols);
    backend.convert({v, upload(ws_, scaling_terms(units).view(), v.type)}, loadings.rows(0, rank_));
    scale_rows(ws_, loadings.rows(0, rank_), factors);
    const Buffer terms = upload(
        ws_, centering_terms(columns.shift, columns.rest, columns.factors, v.type).view(), v.type);
    backend.convert({terms.rows(Centered::kShift, 1)}, loadings.rows(rank_, 1));

    const Panel panel(ws_, filled_, v.type, kBlasPanelRows);
    const Buffer scores = ws_.allocate(v.type, rank_ + 1, panel.capacity());
    const std::vector<double> ones(panel.capacity(), 1);
    copy_in(ws_, row_major(ones.data(), 1, panel.capacity()), scores.rows(rank_, 1));
    const Buffer sums =
        ws_.zeros(ElementType::float64, 5, v.cols);  // a panel's, 0, and all panels'
    for (Index first = 0; first < filled_.rows; first += panel.capacity()) {
      const MutableView rows =
          filled_.row_range(first, std::min(panel.capacity(), filled_.rows - first));
      const MutableView estimates = panel.rows(rows.rows);
      backend.zero(scores.corner(rank_, rows.rows));
      add_products(ws_, {rows, terms}, v, scores.corner(rank_, rows.rows),
                   [&](double /*fraction*/) { ws_.timer().repeat_report(); });
      backend.gemm(1, scores.corner(rank_ + 1, rows.rows).transposed(), loadings, estimates, false);
      backend.replace_gaps(gaps_.view.row_range(first, rows.rows), estimates, rows);
      backend.moments(estimates, sums.rows(2, 1), sums.rows(0, 2));
      backend.accumulate(sums.rows(0, 2), sums.rows(3, 2));
    }
    Table moves = download(ws_, sums.rows(4, 1));
    ws_.ranks().sum(moves);
    return moves.row(0);
  }

  Workspace& ws_;
  const Request& request_;
  Index rank_;
  Resident gaps_, copy_;
  MutableView filled_;  // in the backend's memory
  Buffer basis_;        // orthonormal rows: the components, and some spare ones
  // These two are without the factor ColumnStatistics::unit, which may change.
  double noise_ = 0;
  double first_moved_ = 0;
};

}  // namespace

Report refine_gaps(const Context& context, const Collectives& ranks, const Request& request,
                   const ModelParts& start, MatrixView gaps, Index missing_cells,
                   MutableView filled) {
  const double cells = to_double(filled.rows) * to_double(filled.cols);
  const auto seconds = [&](const Workspace& ws) {
    const double bytes = cells * to_double(size_of(filled.type) + 1);
    if (!ws.on_host() && 2 * bytes > to_double(ws.memory_limit())) return HUGE_VAL;
    const CostModel& costs = ws.costs();
    const double flops = 9 * cells * to_double(imputation_rank(start));
    return kUsualIterations * (flops / costs.gemm_in(filled.type) + 10 * bytes / costs.bandwidth +
                               10 * costs.step_seconds) +
           (ws.on_host() ? 0 : 2 * bytes / costs.upload);
  };
  const auto work = [&](Workspace& ws) {
    Iteration iteration(ws, request, start, gaps, filled);
    Report report;
    report.gaps = {.components = iteration.rank(), .converged = false};
    for (; !report.gaps.converged && report.gaps.iterations < kMostIterations;
         ++report.gaps.iterations)
      report.gaps.converged = iteration.step(missing_cells);
    if (!ws.can_read(filled)) copy_out(ws, iteration.filled(), filled);
    return report;
  };
  return run_on_best_backend(context, {}, seconds, work, ranks);
}

}  // namespace gpupca::detail
