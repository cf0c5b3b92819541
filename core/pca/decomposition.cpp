#include "core/pca/decomposition.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/arithmetic.hpp"
#include "core/data/back_projection.hpp"
#include "core/data/cross_product.hpp"
#include "core/data/refinement.hpp"
#include "core/data/tsqr.hpp"
#include "core/eigen/ritz.hpp"
#include "core/linalg/orthonormal.hpp"

namespace gpupca::detail {
namespace {

/// Each attempt that fails rules out some routes, and there are fewer kinds of route than this.
constexpr int kMostAttempts = 16;

/// What the last steps of a fit may add to a residual, in units of eps s1^2, and what
/// vectors rounded to 16 bits may add, in units of s^2. The contract's random trials test both.
constexpr double kRoundingResidual = 8;
constexpr double kRoundedVectorResidual = 0x1p-14;

/// `vectors` with more rows, of which the first `good` stay and the others are random.
Buffer completed(Workspace& ws, Random& random, Buffer vectors, Index good, Index count) {
  if (vectors.view().rows != count) {
    Buffer larger = ws.allocate(vectors.view().type, count, vectors.view().cols);
    if (good > 0) ws.backend().convert({vectors.rows(0, good)}, larger.rows(0, good));
    vectors = std::move(larger);
  }
  complete_basis(ws, random, vectors, good);
  return vectors;
}

/// What one route has found, and what its rounding errors depend on.
struct Attempt {
  Plan plan;
  std::optional<Eigenpairs> pairs = {};  // none if Lanczos gave up
  double largest_diagonal = 0;           // of the square matrix
  double excess = 0;                     // as in Square
  bool is_refined = false;
};

/// Runs routes until one meets the contract.
class Decomposer {
 public:
  Decomposer(Workspace& ws, Loaded& loaded, const Request& request)
      : ws_(ws),
        loaded_(loaded),
        data_(loaded.data),
        contract_(request.contract),
        selection_(request.selection),
        random_(request.seed),
        problem_{ws, selection_, contract_, random_},
        workload_(request.workload()),
        constraints_(request.constraints()) {
    selection_.set_scale(data_.total(), 1 / squared(data_.unit()) / to_double(data_.samples() - 1));
    workload_.streams = !ws.can_read(data_.raw().own());
    workload_.holds_bytes = data_.holds_bytes();
    workload_.mean_is_small = data_.mean_is_small();
    // Vectors are rounded after their scaling, so the largest factor sets the step for all.
    const auto [least, most] = std::ranges::minmax(data_.deviation());
    if (most > 4 * least) workload_.allows_rounded_vectors = false;
    if (!data_.suits_float32()) constraints_.least_precision = ElementType::float64;
    suits_float32_ =
        constraints_.least_precision == ElementType::float32 && contract_.allows_rounded_vectors();
  }

  Decomposition run() {
    const bool named = constraints_.solver != Solver::automatic;
    reason_ = named ? "asked for by name: " : "estimated fastest: ";
    Plan plan = loaded_.square.matrix.view().empty() ? next_plan() : loaded_.plan;
    if (data_.total() == 0 || selection_.fixed_count() == 0) return without_solving(plan);
    for (int attempts = 0; attempts < kMostAttempts; ++attempts, plan = next_plan()) {
      reason_ += describe(plan, workload_);
      Attempt found = attempt(plan);
      if (std::exchange(problem_.stalled, false)) {
        require_more_precision(plan);
      } else if (!found.pairs) {
        learn_from_lanczos(plan);
      } else if (plan.fused && !has_fine_products(*found.pairs)) {
        reason_ += "; vectors of 16 bits were too coarse, so ";
        workload_.allows_rounded_vectors = false;
      } else if (is_accurate(found)) {
        return finish(found);
      } else if (may_measure_again(found)) {
        reason_ += ", and the values again from the data in float64";
        ws_.timer().begin("refinement");
        refine_within_span(ws_, data_.centered(ElementType::float64, plan.gram_side), *found.pairs);
        return finish(found);
      } else if (found.excess = 0; is_accurate(found)) {
        reason_ += "; the first rows were too far from the mean, so again ";
      } else {
        require_more_precision(plan);
      }
    }
    throw Error("no solver met the accuracy contract: " + reason_ + "the fit ends here");
  }

 private:
  Plan next_plan() {
    workload_.kept_square.reset();
    if (!loaded_.square.matrix.view().empty())
      workload_.kept_square = {loaded_.plan.precision, loaded_.plan.gram_side};
    return choose_plan(ws_, workload_, constraints_, ws_.memory_limit() - data_.copied_bytes());
  }

  /// Rules out the route's arithmetic: float32 gives way to float64, an iteration in float64 to the
  /// dense eigensolver, and that to an SVD.
  void require_more_precision(const Plan& plan) {
    reason_ += "; the singular values span too wide a range for that, so ";
    if (may_refine(plan) && !plan.dense) {
      constraints_ = {.implicit_lanczos = false, .formed_lanczos = false};
    } else if (plan.precision == ElementType::float64) {
      constraints_.solver = Solver::svd;
    }
    constraints_.least_precision = ElementType::float64;
  }

  /// After it has given up.
  void learn_from_lanczos(const Plan& plan) {
    const bool is_flat = problem_.learnt_flat && !workload_.is_flat;
    const bool is_more =
        !workload_.count_is_known && problem_.learnt_count >= kMisjudgedCount * workload_.count;
    reason_ += is_flat   ? "; the spectrum is flat, so "
               : is_more ? "; the share takes many components, so "
                         : "; it converged too slowly, so ";
    workload_.count = problem_.learnt_count;
    workload_.count_is_known = true;
    workload_.slowness = problem_.learnt_slowness;
    workload_.is_flat = workload_.is_flat || is_flat;
    if (is_flat ? plan.budget.is_for_a_steep_spectrum : is_more) return;
    if (constraints_.solver == Solver::lanczos) constraints_.solver = Solver::automatic;
    constraints_.implicit_lanczos = false;
    constraints_.formed_lanczos = plan.solver == Solver::lanczos;
  }

  Attempt attempt(const Plan& plan) {
    Square square = std::exchange(loaded_.square, {});
    if (!plan.forms_square() || plan.gram_side != loaded_.plan.gram_side ||
        size_of(plan.precision) > size_of(loaded_.plan.precision)) {
      square = {};
    } else if (plan.precision != loaded_.plan.precision) {
      const bool both_fit = ws_.ranks().is_alone() &&
                            2 * square.matrix.bytes() + data_.copied_bytes() <= ws_.memory_limit();
      square = both_fit ? Square{ws_.copy(square.matrix, plan.precision), square.excess} : Square{};
    }
    if (plan.forms_square()) return attempt_on_square(plan, std::move(square));

    const Side a = data_.centered(plan.precision, plan.gram_side);
    Buffer factor;
    if (plan.solver == Solver::svd) {
      ws_.timer().begin("qr");
      factor = triangular_factor(ws_, a);
    }
    ws_.timer().begin("eigensolve");
    return {plan, solve_on_root(problem_, implicit_operator(ws_, a, plan.fused),
                                [&](const Operator& c) -> std::optional<Eigenpairs> {
                                  if (plan.solver == Solver::svd)
                                    return solve_by_svd(problem_, factor);
                                  if (plan.solver == Solver::randomized)
                                    return solve_by_subspace_iteration(problem_, c);
                                  return solve_by_lanczos(problem_, c, plan.budget);
                                })};
  }

  Attempt attempt_on_square(const Plan& plan, Square square) {
    if (square.matrix.view().empty()) {
      ws_.timer().begin("product");
      square.matrix = form_square(ws_, data_, plan);
    }
    ws_.timer().begin("eigensolve");
    const MatrixView c = square.matrix;
    const Table diagonal =
        download(ws_, {c.data, c.type, c.rows, 1, c.row_stride + 1, 1, c.memory});
    Attempt found{.plan = plan, .excess = square.excess};
    for (Index i = 0; i < c.rows; ++i)
      found.largest_diagonal = std::max(found.largest_diagonal, diagonal(i, 0));
    found.pairs =
        solve_on_root(problem_, formed_operator(ws_, c),
                      [&](const Operator& formed) -> std::optional<Eigenpairs> {
                        if (plan.dense)
                          return solve_densely(
                              problem_, c, std::exchange(loaded_.pairs, {}),
                              [&](MatrixView wide, RitzPairs& pairs) { mend(found, wide, pairs); });
                        return solve_by_lanczos(problem_, formed, plan.budget);
                      });
    if (!found.pairs) {  // the next route may need the same square
      loaded_.square = std::move(square);
      loaded_.plan = plan;
    }
    return found;
  }

  /// Where float64 has been too coarse for the small values, this is sooner done than an SVD.
  void mend(Attempt& attempt, MatrixView square, RitzPairs& pairs) {
    const Plan& plan = attempt.plan;
    const Index used =
        selection_.needs_all_values() ? selection_.rank_limit() : selection_.count(pairs.values);
    const double noise = noise_of(attempt, pairs.values[0], plan.precision);
    if (!may_refine(plan) || contract_.tolerates(noise, pairs.values[used - 1], pairs.values[0]))
      return;
    if (std::ssize(pairs.values) < square.rows) pairs = leading_pairs(ws_, square, square.rows);
    ws_.timer().begin("refinement");
    attempt.is_refined = refine_small_pairs(ws_, data_.centered(plan.precision, plan.gram_side),
                                            contract_, noise, used, pairs);
    if (attempt.is_refined) reason_ += ", and the smallest values again from the data";
  }

  /// Rounding adds to the residuals, and so enters values that are measured again only by its
  /// square. Those need none of the allowance that `converged` leaves for rounding, hence the
  /// factor.
  [[nodiscard]] bool may_measure_again(const Attempt& attempt) const {
    const Eigenpairs& pairs = *attempt.pairs;
    // Beside the exact product, a pass in float64 may take longer than the whole route again.
    const double operations =
        2 * to_double(data_.samples() * data_.features()) * to_double(std::ssize(pairs.values));
    const double seconds = operations * ws_.rates().float64_slowdown / ws_.rates().gemm;
    if (attempt.plan.precision != ElementType::float32 ||
        (attempt.plan.exact && seconds > attempt.plan.seconds) || !ws_.ranks().is_alone() ||
        data_.form() != Form::samples || selection_.needs_all_values())
      return false;
    const double top = pairs.values[0];
    const double noise = noise_of(attempt, top, ElementType::float32);
    for (Index i = 0; i < std::ssize(pairs.values); ++i) {
      const double gap = pairs.values[i] - pairs.next_value - 2 * noise;
      if (!(gap > 0 &&
            contract_.converged(pairs.values[i], 0.75 * (pairs.residuals[i] + noise), gap, top)))
        return false;
    }
    return true;
  }

  [[nodiscard]] bool may_refine(const Plan& plan) const {
    return plan.precision == ElementType::float64 && ws_.ranks().is_alone();
  }

  /// Rounding moves each eigenvalue of a squared matrix by a share of the largest, and a sum of
  /// products by a share of the largest diagonal entry. The factors are measured, with a margin.
  [[nodiscard]] double noise_of(const Attempt& attempt, double top, ElementType precision) const {
    const Plan& plan = attempt.plan;
    const double sums = !plan.forms_square() ? 2 * data_.largest_feature()
                        : plan.exact         ? 0
                                             : 8 * attempt.largest_diagonal + attempt.excess;
    const double solving = precision == ElementType::float32 ? 0.75 * top : 4 * top;
    return epsilon_of(precision) * (solving + sums);
  }

  /// The error of a fused product of bytes passes into each residual, and in part into each value.
  /// The factors are measured, with a margin.
  [[nodiscard]] bool has_fine_products(const Eigenpairs& pairs) const {
    const double error = 2 * pairs.product_error;
    const double top = pairs.values[0];
    bool fine = workload_.input != ElementType::uint8 ||
                (contract_.relative_residual(pairs.smallest_used, error, top) <=
                     contract_.tolerance() / 2 &&
                 contract_.tolerates(error / std::sqrt(to_double(selection_.rank_limit())),
                                     pairs.smallest_used, top));
    ws_.ranks().broadcast(fine);
    return fine;
  }

  [[nodiscard]] bool would_be_accurate(const Attempt& attempt, double top,
                                       ElementType precision) const {
    bool accurate =
        contract_.tolerates(noise_of(attempt, top, precision), attempt.pairs->smallest_used, top);
    ws_.ranks().broadcast(accurate);
    return accurate;
  }

  [[nodiscard]] bool is_accurate(const Attempt& attempt) const {
    return attempt.plan.solver == Solver::svd || attempt.is_refined ||
           would_be_accurate(attempt, attempt.pairs->values[0], attempt.plan.precision);
  }

  [[nodiscard]] Report report_of(const Plan& plan) const {
    Report report;
    report.solver = plan.solver;
    report.precision = plan.precision;
    report.reason = reason_;
    report.products = problem_.products;
    return report;
  }

  Decomposition without_solving(const Plan& plan) {
    reason_ = "there is nothing to solve";
    const Index count = selection_.fixed_count().value_or(1);
    Buffer components = ws_.allocate(plan.precision, count, data_.features());
    complete_basis(ws_, random_, components, 0);
    return {std::vector<double>(count), std::move(components), report_of(plan)};
  }

  /// The dense solver's vectors are float64, but are rounded where all could have been float32.
  BackProjection components_from_gram_side(Attempt& attempt, const std::vector<double>& values) {
    Buffer& vectors = attempt.pairs->vectors;
    ElementType precision = attempt.plan.precision;
    if (attempt.plan.dense && suits_float32_ &&
        would_be_accurate(attempt, values[0], ElementType::float32))
      precision = ElementType::float32;
    if (vectors.view().type != precision) vectors = ws_.copy(vectors, precision);
    const double noise = 2 * noise_of(attempt, values[0], precision);
    return project_back(ws_, data_.centered(precision, true), vectors, values, contract_, random_,
                        attempt.plan.forms_square() ? noise : HUGE_VAL);
  }

  /// An upper estimate of the largest residual, on the scale of the tolerance. A solver measures
  /// residuals against its own rounded operator, so this adds what that operator may be off, and
  /// what rounding the components to the results' type adds.
  [[nodiscard]] double residual_bound(const Attempt& attempt,
                                      const std::vector<double>& values) const {
    const Eigenpairs& pairs = *attempt.pairs;
    const double top = values[0];
    const bool has_rounded_vectors = attempt.plan.fused && workload_.input == ElementType::uint8;
    const double unseen = noise_of(attempt, top, attempt.plan.precision) +
                          kRoundingResidual * epsilon_of(contract_.result_type()) * top +
                          (has_rounded_vectors ? 2 * pairs.product_error : 0);
    // Long sums in float64, such as a component's norm, err in proportion to each value.
    const double relative = 4 * std::sqrt(to_double(data_.samples() + data_.features())) *
                                epsilon_of(ElementType::float64) +
                            (has_rounded_vectors ? kRoundedVectorResidual : 0);
    double bound = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double seen = i < pairs.residuals.size() ? pairs.residuals[i] : 0;
      const double own = relative * values[i];
      bound = std::max(bound, contract_.relative_residual(values[i], seen + unseen + own, top));
    }
    return bound;
  }

  Decomposition finish(Attempt& attempt) {
    const Plan& plan = attempt.plan;
    Eigenpairs& pairs = *attempt.pairs;
    Decomposition result{std::move(pairs.values), {}, report_of(plan)};
    const double top = result.values[0];
    const Index found = std::ssize(result.values);
    Index& rank = result.report.rank;
    for (Index i = 0; i < found; ++i) {
      if (!contract_.is_beyond_rank(result.values[i], top)) rank = i + 1;
    }
    const Index count = selection_.fixed_count().value_or(found);
    result.values.resize(rank);
    result.values.resize(count);
    result.report.max_residual = residual_bound(attempt, result.values);
    if (plan.gram_side) {
      ws_.timer().begin("back-projection");
      BackProjection back = components_from_gram_side(attempt, result.values);
      result.components = std::move(back.vectors);
      result.report.max_residual += back.added_residual;
    } else {
      result.components = completed(ws_, random_, std::move(pairs.vectors), found, count);
      if (count > found && plan.solver != Solver::svd && data_.form() != Form::scatter) {
        refine_null_component(ws_, data_.centered(result.components.view().type), result.values,
                              result.components);
      }
    }
    return result;
  }

  Workspace& ws_;
  Loaded& loaded_;
  Dataset& data_;
  const Accuracy& contract_;
  Selection selection_;
  Random random_;
  EigenProblem problem_;
  Workload workload_;
  Constraints constraints_;
  std::string reason_;
  bool suits_float32_ = false;  // by the types and the tolerance, whatever the spectrum
};

}  // namespace

Decomposition decompose(Workspace& ws, Loaded& loaded, const Request& request) {
  return Decomposer(ws, loaded, request).run();
}

}  // namespace gpupca::detail
