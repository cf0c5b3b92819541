#include <algorithm>
#include <cmath>

#include "core/backend/cost_model.hpp"
#include "core/base/arithmetic.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "core/eigen/krylov_basis.hpp"

namespace gpupca::detail {
namespace {

/// The restarts that a run is granted before either of its bounds applies.
constexpr Index kGrantedRestarts = 8;

/// A block of b vectors finds at most b copies of a repeated eigenvalue, and no residual shows the
/// others. So b values that their residuals cannot tell apart, above the last one kept, may be
/// more.
bool may_miss_multiplicity(const Accuracy& contract, const std::vector<double>& values,
                           const std::vector<double>& residuals, Index count, Index block,
                           double noise) {
  for (Index first = 0; first + block < count; ++first) {
    const auto group = residuals.begin() + first;
    const double blur = 10 * *std::max_element(group, group + block) + noise * values[0];
    const double last = values[count - 1];
    if (values[first] - values[first + block - 1] <= blur &&
        !contract.tolerates(values[first] - last, last, values[0])) {
      return true;
    }
  }
  return false;
}

/// One run with one block size.
class LanczosRun {
 public:
  enum class End { converged, lacks_copies, over_budget };

  LanczosRun(EigenProblem& problem, const Operator& c, const LanczosBudget& budget)
      : problem_(problem),
        c_(c),
        budget_(budget),
        count_(problem.selection.expected_count()),
        basis_(problem, c, budget.block,
               basis_capacity(count_, budget.block, problem.contract.is_tight(), c.order)) {}

  End run() {
    look_for_a_crowd();
    if (crowded_need_ > 0 && (has_faster_rival(0) || (budget_.is_for_a_steep_spectrum &&
                                                      crowded_need_ > to_double(expected()))))
      return give_up(0);
    for (Index target = first_target();;) {
      extend_to(target);
      const Index size = basis_.size();
      const Index spare = basis_.is_full() ? (size - count_) / 3 + 1 : 1;
      pairs_ = basis_.ritz_pairs(pairs_to_compute(problem_.selection, size, spare));
      residuals_ = basis_.residuals(pairs_);
      count_ = problem_.selection.count(pairs_.values);
      if (basis_.spans_everything()) return End::converged;

      const Index converged = count_converged(problem_.contract, pairs_.values, residuals_, count_);
      if (converged == count_ && count_ < size) {
        const bool lacks = may_miss_multiplicity(problem_.contract, pairs_.values, residuals_,
                                                 count_, budget_.block, 25 * epsilon_of(c_.type));
        return lacks ? End::lacks_copies : End::converged;
      }
      problem_.stalled = restarts_ >= kGrantedRestarts && is_limited_by_rounding();
      const bool exhausted = restarts_ >= kGrantedRestarts && done_ > 2 * c_.order;
      if (problem_.stalled || exhausted || needs_a_new_plan() || has_faster_rival(converged))
        return give_up(converged);
      target = done_ + next_stride(converged);
      make_room();
    }
  }

  Eigenpairs result() {
    Buffer vectors = basis_.ritz_vectors(pairs_, count_);
    const double next =
        count_ < std::ssize(pairs_.values) ? pairs_.values[count_] + residuals_[count_] : HUGE_VAL;
    Eigenpairs kept = keep_first(count_, std::move(pairs_.values), std::move(residuals_),
                                 std::move(vectors), problem_.selection);
    kept.next_value = next;
    kept.product_error = basis_.product_error();
    return kept;
  }

 private:
  [[nodiscard]] Index expected() const { return expected_basis(count_, budget_.block, is_tight()); }
  [[nodiscard]] bool is_tight() const { return problem_.contract.is_tight(); }

  /// The vectors that take as long to add as it takes to judge a basis of this size.
  [[nodiscard]] double check_in_vectors(Index size) const {
    return check_seconds(size) / budget_.seconds_per_vector;
  }

  [[nodiscard]] double check_seconds(Index size) const {
    return eigh_seconds(problem_.ws.rates(), size, pairs_to_compute(problem_.selection, size, 1));
  }

  /// A few blocks show whether the top of the spectrum is a crowd, as that of noise is. A run then
  /// takes many blocks, unless it exhausts the crowd first.
  void look_for_a_crowd() {
    const Index size = std::max<Index>(8, 2 * budget_.block);
    if (!std::isfinite(budget_.rival_seconds) || !problem_.ws.on_host() || 3 * size > c_.order)
      return;
    extend_to(size);
    const std::vector<double> values = basis_.ritz_pairs(basis_.size()).values;
    if (values[size / 4] < 0.6 * values[0]) return;
    const double members = problem_.selection.total() / values[0];
    count_ = problem_.selection.count(values);
    const double block = to_double(budget_.block);
    crowded_need_ =
        std::min(3.5 * to_double(count_) + std::sqrt(8 * block) * (is_tight() ? 32 : 17),
                 2.5 * members + 4 * block);
  }

  End give_up(Index converged) {
    problem_.learnt_count = count_;
    problem_.learnt_slowness = needed_vectors(converged) / to_double(expected());
    problem_.learnt_flat = crowded_need_ > 0 || problem_.learnt_slowness > 1.5;
    return End::over_budget;
  }

  /// Past the expected size by a margin that costs a fraction of a second look.
  [[nodiscard]] Index likely_enough() const {
    const double margin =
        std::min(0.25 * check_in_vectors(expected()), 0.05 * to_double(expected()));
    return expected() + static_cast<Index>(margin) / budget_.block * budget_.block;
  }

  /// A spectrum with a wide gap converges long before faces do: look early if that costs little.
  [[nodiscard]] Index first_target() const {
    const Index early = count_ + count_ / 4 + 3 * budget_.block;
    // A few dozen values foretell how many a share of the variance takes.
    if (!problem_.selection.fixed_count()) return std::min(early, 48 + 3 * budget_.block);
    const bool cheap = check_in_vectors(early) < 0.05 * to_double(expected());
    return cheap ? early : likely_enough();
  }

  /// Vectors to add before the next look. Near the end, each pair takes about one and a half.
  [[nodiscard]] Index next_stride(Index converged) const {
    if (check_in_vectors(basis_.size()) < 0.05 * to_double(budget_.block)) return budget_.block;
    const Index missing = count_ - converged;
    const bool far = 4 * missing > count_;
    const double by_pairs = std::min(1.5 * to_double(missing), to_double(done_));
    const double by_cost =
        std::min(check_in_vectors(basis_.size()) / (far ? 1 : 3), 0.3 * to_double(done_));
    const Index stride = std::max(budget_.block, static_cast<Index>(std::max(by_pairs, by_cost)));
    return far ? std::max(stride, std::min(likely_enough(), 2 * done_) - done_) : stride;
  }

  /// If few pairs have converged by the time that faces would have, the spectrum is flat and the
  /// run will take several times as long.
  [[nodiscard]] double needed_vectors(Index converged) const {
    const double foreseen = std::max(to_double(expected()), crowded_need_);
    const double least_share = to_double(done_) < 2 * foreseen && count_ < 8 ? 0.7 : 0.3;
    const double share = std::max(to_double(converged) / to_double(count_), least_share);
    return to_double(done_) >= foreseen ? to_double(done_) / share : foreseen;
  }

  [[nodiscard]] double remaining_seconds(Index converged) const {
    const double needed = needed_vectors(converged);
    const double vectors = std::max(needed - to_double(done_), 0.5 * to_double(done_));
    const auto last_size = static_cast<Index>(std::min(needed, to_double(c_.order)));
    return vectors * budget_.seconds_per_vector +
           check_seconds(
               std::min(last_size, basis_capacity(count_, budget_.block, is_tight(), c_.order)));
  }

  /// Whether an error of 4 eps times the largest eigenvalue, which no iteration removes, is more
  /// than the contract allows the smallest wanted one.
  [[nodiscard]] bool is_limited_by_rounding() const {
    const Index last = std::min(count_, std::ssize(pairs_.values)) - 1;
    const double top = pairs_.values[0];
    return !problem_.contract.tolerates(4 * epsilon_of(c_.type) * top,
                                        pairs_.values[last] + residuals_[last], top);
  }

  /// The route was chosen for a guess at the count that a share takes.
  [[nodiscard]] bool needs_a_new_plan() const {
    return problem_.learnt_count == 0 && std::isfinite(budget_.rival_seconds) &&
           count_ >= kMisjudgedCount * problem_.selection.expected_count();
  }

  [[nodiscard]] bool has_faster_rival(Index converged) const {
    const double slowness = std::min(needed_vectors(converged) / to_double(expected()), 4.0);
    return remaining_seconds(converged) >
           budget_.rival_seconds + (slowness - 1) * budget_.rival_iterating;
  }

  void extend_to(Index target) {
    do {
      const Index before = basis_.size();
      basis_.extend();
      done_ += basis_.size() - before;
      problem_.ws.timer().report(to_double(done_) /
                                 to_double(std::max(target, expected()) + budget_.block));
    } while (!basis_.spans_everything() &&
             (!basis_.knows_residuals() || (done_ < target && !basis_.is_full())));
  }

  void make_room() {
    const Index size = basis_.size();
    const Index wanted =
        basis_capacity(std::min(count_, size), budget_.block, is_tight(), c_.order);
    if (!basis_.is_full()) return;
    if (wanted > basis_.capacity()) return basis_.reserve(wanted);
    const Index kept = std::min(std::ssize(pairs_.values), count_ + (size - count_) / 3 + 1);
    pairs_.values.resize(kept);
    basis_.restart(pairs_);
    ++restarts_;
  }

  EigenProblem& problem_;
  const Operator& c_;
  LanczosBudget budget_;
  Index count_;     // pairs wanted
  Index done_ = 0;  // vectors multiplied, over all restarts
  Index restarts_ = 0;
  double crowded_need_ = 0;  // the vectors that a crowded spectrum will take
  KrylovBasis basis_;
  RitzPairs pairs_;
  std::vector<double> residuals_;
};

}  // namespace

Index expected_basis(Index count, Index block, bool tight) {
  const double vectors = 1.55 * to_double(count) + to_double(block) *
                                                       (3.5 + 0.65 * std::sqrt(to_double(count))) *
                                                       (tight ? 1.6 : 1) * (block < 8 ? 1.25 : 1);
  return round_up(static_cast<Index>(vectors), block);
}

Index basis_capacity(Index count, Index block, bool tight, Index order) {
  const Index capacity = round_up(expected_basis(count, block, tight) * 5 / 4 + 8 * block, block);
  return capacity + 2 * block > order ? order : capacity;
}

std::optional<Eigenpairs> solve_by_lanczos(EigenProblem& problem, const Operator& c,
                                           const LanczosBudget& budget) {
  for (LanczosBudget wider = budget;; wider.block *= 4) {
    LanczosRun run(problem, c, wider);
    const LanczosRun::End end = run.run();
    if (end == LanczosRun::End::converged) return run.result();
    if (end == LanczosRun::End::over_budget) return std::nullopt;
  }
}

}  // namespace gpupca::detail
