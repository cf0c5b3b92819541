#include "core/pca/decomposition.hpp"

#include "core/data/back_projection.hpp"
#include "core/data/refinement.hpp"
#include "core/data/tsqr.hpp"
#include "core/eigen/ritz.hpp"
#include "core/linalg/orthonormal.hpp"
#include "core/plan/error_model.hpp"
#include "core/plan/lanczos_schedule.hpp"
#include "core/plan/planner.hpp"
#include "core/plan/precision_probe.hpp"
#include "core/runtime/reason.hpp"

namespace gpupca::detail {
namespace {

/// Each attempt that fails rules out some methods, and there are fewer kinds of method than this.
constexpr int kMostAttempts = 16;

/// What one attempt has found.
struct Solution {
  ErrorModel errors;
  Findings findings = {};
  std::optional<Eigenpairs> pairs = {};  // none if Lanczos gave up
};

class Decomposer {
 public:
  Decomposer(Workspace& ws, Loaded& loaded, const Request& request)
      : ws_(ws),
        loaded_(loaded),
        data_(*loaded.data),
        columns_(data_.columns()),
        request_(request),
        contract_(request.contract),
        selection_(request.selection),
        random_(request.options.seed),
        problem_{ws, selection_, contract_, random_} {
    selection_.set_scale(columns_.total, columns_.variance_per_unit());
    report_.solver_was_named = request.options.solver != Solver::automatic;
  }

  Decomposition run() {
    plan_ = initial_plan();
    if (columns_.total == 0 || selection_.fixed_count() == 0) return without_solving();
    if (loaded_.product.matrix.view().empty() &&
        (probe_spectrum(data_, problem_, plan_) || probe_precision(data_, problem_, plan_)))
      plan_ = plan([&](const Machine& machine) {
        return first_plan(plan_.workload, plan_.constraints, machine);
      });
    for (int attempts = 0; attempts < kMostAttempts; ++attempts) {
      Solution solution{{contract_, columns_, plan_.method}};
      plan_.method.forms_cross_product() ? solve_formed(solution) : solve_implicit(solution);
      ws_.ranks().broadcast(solution.findings);
      const bool is_accepted = solution.pairs && accept(solution);
      record(solution.findings.outcome);
      if (is_accepted) return finish(solution);
      solution.pairs.reset();
      plan_ = plan(
          [&](const Machine& machine) { return next_plan(plan_, solution.findings, machine); });
    }
    throw Error("no solver met the accuracy contract: " + describe_fit(report_) +
                "the fit ends here");
  }

 private:
  [[nodiscard]] Plan plan(const std::function<Plan(const Machine&)>& choose) const {
    return plan_together(ws_, ws_.memory_limit() - data_.bytes(), choose);
  }

  [[nodiscard]] Plan initial_plan() const {
    Workload workload = request_.workload(data_.profile());
    if (contract_.allows_rounded_vectors() && workload.data.is_local() &&
        request_.summary == nullptr && !workload.needs_all_values && workload.count > 0 &&
        columns_.total > 0) {
      const double smallest =
          columns_.total * fitted::eigenvalue_fraction(to_double(workload.count));
      workload.rounding = allowed_rounding(contract_, columns_, smallest);
    }
    Constraints constraints = request_.constraints();
    if (!columns_.suits_float32) constraints.least_precision = ElementType::float64;
    // Vectors are rounded after they are scaled, so the largest factor sets the step for all
    // features.
    const auto [least, most] = std::ranges::minmax(columns_.deviation);
    if (most > 4 * least) constraints.allows_rounding = false;
    if (!loaded_.product.matrix.view().empty()) return {loaded_.method, workload, constraints};
    return plan([&](const Machine& machine) { return first_plan(workload, constraints, machine); });
  }

  void record(Outcome outcome) {
    const auto& [side, precision, kind, step] = plan_.method.product;
    report_.solver = plan_.method.solver;
    report_.precision = precision;
    report_.products = problem_.products;
    report_.attempts.push_back({report_.solver, side == Side::gram, plan_.workload.data.order(side),
                                precision, kind.arithmetic, plan_.method.lanczos.block, outcome});
  }

  /// The solvers that work on the data, without a cross-product matrix.
  void solve_implicit(Solution& solution) {
    const Method& method = plan_.method;
    loaded_.product = {};
    Buffer factor;
    if (method.solver == Solver::svd) {
      ws_.timer().begin("qr");
      factor = triangular_factor(data_, method.product.side);
    }
    ws_.timer().begin("eigensolve");
    const auto solve = [&](const Operator& c) -> std::optional<Eigenpairs> {
      if (method.solver == Solver::svd) return solve_by_svd(problem_, factor);
      if (method.solver == Solver::randomized) return solve_by_subspace_iteration(problem_, c);
      return solve_by_lanczos(problem_, c, plan_, solution.findings);
    };
    solution.pairs = solve_on_root(problem_, data_.implicit_operator(method.product), solve);
  }

  /// The matrix that the first pass or the last attempt has left, if it serves, or else a new one.
  CrossProduct cross_product() {
    ProductSpec& spec = plan_.method.product;
    CrossProduct kept = std::exchange(loaded_.product, {});
    if (!kept.matrix.view().empty() && kept.spec.serves(spec)) {
      spec.kind = kept.spec.kind;
      spec.step = kept.spec.step;
      if (kept.spec.precision == spec.precision) return kept;
      if (ws_.ranks().is_alone() && 2 * kept.matrix.bytes() + data_.bytes() <= ws_.memory_limit())
        return {ws_.copy(kept.matrix, spec.precision), spec, kept.excess, kept.off_grid};
    }
    kept = {};
    ws_.timer().begin("product");
    return data_.cross_product(spec);
  }

  void solve_formed(Solution& solution) {
    CrossProduct product = cross_product();
    const MatrixView c = product.matrix;
    if (c.empty()) {
      solution.findings.outcome = Outcome::rounding_too_coarse;
      return;
    }
    ws_.timer().begin("eigensolve");
    const Table diagonal =
        download(ws_, {c.data, c.type, c.rows, 1, c.row_stride + 1, 1, c.memory});
    for (Index i = 0; i < c.rows; ++i)
      solution.errors.largest_diagonal = std::max(solution.errors.largest_diagonal, diagonal(i, 0));
    solution.errors.excess = product.excess;
    solution.errors.off_grid = product.off_grid;
    solution.errors.method = plan_.method;
    const auto solve = [&](const Operator& formed) -> std::optional<Eigenpairs> {
      if (!plan_.method.uses_dense_eigensolver())
        return solve_by_lanczos(problem_, formed, plan_, solution.findings);
      return solve_densely(
          problem_, c, plan_.method.dense_precision, std::exchange(loaded_.pairs, {}),
          [&](MatrixView wide, RitzPairs& pairs) { refine_small(solution, wide, pairs); });
    };
    solution.pairs = solve_on_root(problem_, formed_operator(ws_, product.matrix), solve);
    if (!solution.pairs) loaded_.product = std::move(product);  // the next attempt may use it
  }

  /// Where the precision has been too low for the small values, this is faster than the next.
  void refine_small(Solution& solution, MatrixView c, RitzPairs& pairs) {
    const ProductSpec& spec = plan_.method.product;
    const Index used = selection_.used(pairs.values);
    solution.errors.nearly_null = c.rows - std::ranges::count_if(pairs.values, [&](double value) {
                                    return value > fitted::kNearlyNull * pairs.values[0];
                                  });
    const double error = solution.errors.bound(pairs.values[0], spec.precision);
    if (spec.precision != c.type || !ws_.ranks().is_alone() || spec.kind.rounds_data() ||
        contract_.tolerates(error, pairs.values[used - 1], pairs.values[0]))
      return;
    if (std::ssize(pairs.values) < c.rows) pairs = leading_pairs(ws_, c, c.rows);
    ws_.timer().begin("refinement");
    if (refine_small_pairs(data_, spec.side, contract_, error, used, pairs))
      solution.findings.outcome = Outcome::small_values_refined;
  }

  /// Whether a pass over the pairs' span is possible, enough, and faster than a new
  /// attempt.
  [[nodiscard]] bool may_refine_values(const Solution& solution) const {
    const Method& method = plan_.method;
    const DataProfile& data = plan_.workload.data;
    const double operations =
        2 * to_double(data.rows * data.cols) * to_double(std::ssize(solution.pairs->values));
    const bool is_slower =
        method.product.kind.is_exact() && operations / ws_.costs().gemm > method.seconds;
    return method.product.precision == ElementType::float32 && !is_slower && data.ranks == 1 &&
           data.has_rows && !selection_.needs_all_values() &&
           solution.errors.allows_refinement(*solution.pairs);
  }

  /// Judges the pairs, refines them if that is enough, and sets the outcome.
  bool accept(Solution& solution) {
    const ProductSpec& spec = plan_.method.product;
    const Collectives& ranks = ws_.ranks();
    Eigenpairs& pairs = *solution.pairs;
    Outcome& outcome = solution.findings.outcome;
    if (spec.kind.rounds_vectors() &&
        !ranks.all(solution.errors.tolerates_rounding(pairs, selection_.rank_limit()))) {
      outcome = Outcome::rounding_too_coarse;
      return false;
    }
    if (!solution.errors.tolerates_grid(pairs)) {
      outcome = Outcome::rounding_too_coarse;
      return false;
    }
    if (spec.kind.rounds_data()) {
      if (solution.errors.tolerates_rounded_data(pairs)) return true;
      const bool floats_will_do =
          solution.errors.tolerates(pairs, spec.precision) || may_refine_values(solution);
      outcome = floats_will_do ? Outcome::rounding_too_coarse : Outcome::precision_too_low;
      return false;
    }
    if (plan_.method.solver == Solver::svd || outcome == Outcome::small_values_refined ||
        ranks.all(solution.errors.tolerates(pairs, spec.precision)))
      return true;
    if (may_refine_values(solution)) {
      ws_.timer().begin("refinement");
      refine_within_span(data_, spec.side, pairs);
      outcome = Outcome::values_refined;
      return true;
    }
    solution.errors.excess = 0;
    outcome = ranks.all(solution.errors.tolerates(pairs, spec.precision))
                  ? Outcome::mean_misjudged
                  : Outcome::precision_too_low;
    return false;
  }

  Decomposition without_solving() {
    record(Outcome::nothing_to_solve);
    const Index count = selection_.fixed_count().value_or(1);
    Buffer components = ws_.allocate(report_.precision, count, plan_.workload.data.cols);
    complete_basis(ws_, random_, components, 0);
    return {std::vector<double>(count), std::move(components), std::move(report_)};
  }

  /// The dense eigensolver's vectors are float64, but are rounded where all could have been
  /// float32.
  Buffer components_from_gram_side(Solution& solution, const std::vector<double>& values) {
    Buffer& vectors = solution.pairs->vectors;
    ElementType precision = report_.precision;
    if (plan_.method.uses_dense_eigensolver() && columns_.suits_float32 &&
        contract_.allows_rounded_vectors() &&
        request_.constraints().least_precision == ElementType::float32 &&
        ws_.ranks().all(solution.errors.tolerates(*solution.pairs, ElementType::float32)))
      precision = ElementType::float32;
    if (vectors.view().type != precision) vectors = ws_.copy(vectors, precision);
    const double error = plan_.method.forms_cross_product()
                             ? 2 * solution.errors.bound(values[0], precision)
                             : HUGE_VAL;
    ws_.timer().begin("back-projection");
    BackProjection back =
        project_back(data_, Side::gram, vectors, values, contract_, random_, error);
    report_.max_residual += back.added_residual;
    return std::move(back.vectors);
  }

  /// The eigenvectors are the components. Random ones complete them beyond the rank limit. Of wide
  /// data they complete them beyond the rank, so that both sides give the same model.
  Buffer components_from_scatter_side(Buffer vectors, const std::vector<double>& values) {
    const DataProfile& data = plan_.workload.data;
    const MatrixView found = vectors;
    const bool has_all = found.rows == std::ssize(values);
    const Index kept = data.rows < data.cols && plan_.method.uses_dense_eigensolver()
                           ? std::min(report_.rank, found.rows)
                           : found.rows;
    if (has_all && kept == found.rows) return vectors;
    Buffer all = ws_.allocate(found.type, std::ssize(values), found.cols);
    ws_.backend().convert({found}, all.rows(0, found.rows));
    vectors = {};
    complete_basis(ws_, random_, all, kept);
    if (!has_all && report_.solver != Solver::svd && data.has_rows)
      refine_null_components(data_, values, kept, all);
    return all;
  }

  Decomposition finish(Solution& solution) {
    Eigenpairs& pairs = *solution.pairs;
    std::vector<double> values = pairs.values;
    while (!values.empty() && contract_.is_beyond_rank(values.back(), pairs.values[0]))
      values.pop_back();
    report_.rank = std::ssize(values);
    values.resize(selection_.fixed_count().value_or(std::ssize(pairs.values)));
    report_.max_residual = solution.errors.max_residual(pairs, values);
    Buffer components = plan_.method.product.side == Side::gram
                            ? components_from_gram_side(solution, values)
                            : components_from_scatter_side(std::move(pairs.vectors), values);
    return {std::move(values), std::move(components), std::move(report_)};
  }

  Workspace& ws_;
  Loaded& loaded_;
  DataMatrix& data_;
  const ColumnStatistics& columns_;
  const Request& request_;
  const Contract& contract_;
  Selection selection_;
  Random random_;
  EigenProblem problem_;
  Plan plan_;
  Report report_;
};

}  // namespace

Decomposition decompose(Workspace& ws, Loaded& loaded, const Request& request) {
  return Decomposer(ws, loaded, request).run();
}

}  // namespace gpupca::detail
