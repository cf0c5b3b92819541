#include "core/plan/lanczos_schedule.hpp"

#include "core/eigen/lanczos.hpp"
#include "core/plan/methods.hpp"

namespace gpupca::detail {
namespace {

/// One Lanczos run with one block size.
class Schedule {
 public:
  Schedule(EigenProblem& problem, const Operator& c, const Plan& plan, Index block)
      : problem_(problem),
        work_(plan.workload),
        budget_(plan.method.lanczos),
        order_(c.order),
        block_(block),
        is_tight_(problem.contract.is_tight()),
        count_(problem.selection.expected_count()),
        lanczos_(problem, c, block, capacity(count_)) {}

  /// `running` means that the run was given up for the sake of another plan.
  Lanczos::State run() {
    detect_cluster();
    if (cluster_vectors_ > 0 &&
        (fallback_is_faster() ||
         (budget_.is_for_a_steep_spectrum && cluster_vectors_ > to_double(expected()))))
      return Lanczos::State::running;
    for (Index target = first_target();;) {
      lanczos_.extend_to(target, expected());
      const Lanczos::State state = lanczos_.test_convergence();
      count_ = lanczos_.wanted();
      if (state != Lanczos::State::running || (has_fallback() && count_was_misjudged()) ||
          fallback_is_faster())
        return state;
      target = lanczos_.multiplied() + next_stride();
      lanczos_.make_room(capacity(std::min(count_, lanczos_.size())));
    }
  }

  Eigenpairs result() { return lanczos_.result(); }

  [[nodiscard]] Findings findings(Lanczos::State state) const {
    const double slowdown = needed_vectors() / to_double(expected());
    const bool is_flat = cluster_vectors_ > 0 || slowdown > fitted::kFlatSlowdown;
    const Outcome outcome = state == Lanczos::State::stalled ? Outcome::precision_too_low
                            : is_flat && !work_.is_flat      ? Outcome::flat_spectrum
                            : count_was_misjudged()          ? Outcome::more_components
                                                             : Outcome::slow_convergence;
    return {outcome, count_, slowdown};
  }

 private:
  [[nodiscard]] Index expected() const {
    return fitted::lanczos_vectors(count_, block_, is_tight_);
  }
  [[nodiscard]] Index capacity(Index count) const {
    return basis_capacity(count, block_, is_tight_, order_);
  }
  [[nodiscard]] double done() const { return to_double(lanczos_.multiplied()); }
  [[nodiscard]] bool has_fallback() const { return std::isfinite(budget_.fallback_seconds); }
  [[nodiscard]] bool count_was_misjudged() const {
    return !work_.count_is_known && count_ >= 2 * work_.count;
  }

  /// The time of a test of convergence on a basis of this size.
  [[nodiscard]] double test_seconds(Index size) const {
    return problem_.ws.costs().eigh_seconds(size, pairs_to_compute(problem_.selection, size, 1));
  }

  /// The same time, as the number of vectors that could be added in it.
  [[nodiscard]] double test_cost(Index size) const {
    return test_seconds(size) / budget_.seconds_per_vector;
  }

  /// Runs a few blocks to detect clustered leading eigenvalues, which slow convergence.
  void detect_cluster() {
    const Index size = std::max<Index>(8, 2 * block_);
    if (!has_fallback() || !problem_.ws.on_host() || 3 * size > order_) return;
    lanczos_.extend_to(size, expected());
    const std::vector<double> values = lanczos_.ritz_values();
    if (values[size / 4] < fitted::kClusterRatio * values[0]) return;
    count_ = problem_.selection.count(values);
    cluster_vectors_ = fitted::lanczos_vectors_in_cluster(
        to_double(count_), to_double(block_), is_tight_, problem_.selection.total() / values[0]);
  }

  /// The expected size, plus a margin that costs less than a second test would.
  [[nodiscard]] Index likely_enough() const {
    const double margin = std::min(0.25 * test_cost(expected()), 0.05 * to_double(expected()));
    return expected() + static_cast<Index>(margin) / block_ * block_;
  }

  /// A spectrum with a wide gap converges long before faces do, so test early if that costs little.
  [[nodiscard]] Index first_target() const {
    const Index early = count_ + count_ / 4 + 3 * block_;
    // A few dozen values predict how many a fraction of the variance takes.
    if (!problem_.selection.fixed_count()) return std::min(early, 48 + 3 * block_);
    return test_cost(early) < 0.05 * to_double(expected()) ? early : likely_enough();
  }

  /// The vectors to add before the next test. Near the end, each pair takes about one and a half.
  [[nodiscard]] Index next_stride() const {
    const double cost = test_cost(lanczos_.size());
    if (cost < 0.05 * to_double(block_)) return block_;
    const Index missing = count_ - lanczos_.converged();
    const bool far = 4 * missing > count_;
    const double by_pairs = std::min(1.5 * to_double(missing), done());
    const double by_cost = std::min(cost / (far ? 1 : 3), 0.3 * done());
    const Index stride = std::max(block_, static_cast<Index>(std::max(by_pairs, by_cost)));
    const Index multiplied = lanczos_.multiplied();
    return far ? std::max(stride, std::min(likely_enough(), 2 * multiplied) - multiplied) : stride;
  }

  /// If few pairs have converged by the time that those of faces would have, the spectrum is flat
  /// and the run will take several times as long.
  [[nodiscard]] double needed_vectors() const {
    const double predicted = std::max(to_double(expected()), cluster_vectors_);
    const double least_fraction = done() < 2 * predicted && count_ < 8 ? 0.7 : 0.3;
    const double fraction =
        std::max(to_double(lanczos_.converged()) / to_double(count_), least_fraction);
    return done() >= predicted ? done() / fraction : predicted;
  }

  [[nodiscard]] bool fallback_is_faster() const {
    const double needed = needed_vectors();
    const auto last_size = static_cast<Index>(std::min(needed, to_double(order_)));
    const double remaining = std::max(needed - done(), 0.5 * done()) * budget_.seconds_per_vector +
                             test_seconds(std::min(last_size, capacity(count_)));
    const double slowdown = std::min(needed / to_double(expected()), 4.0);
    return remaining > budget_.fallback_seconds + (slowdown - 1) * budget_.fallback_iterating;
  }

  EigenProblem& problem_;
  const Workload& work_;
  const LanczosBudget& budget_;
  Index order_;
  Index block_;
  bool is_tight_;
  Index count_;                 // the pairs wanted
  double cluster_vectors_ = 0;  // the vectors that a clustered spectrum will take
  Lanczos lanczos_;
};

}  // namespace

std::optional<Eigenpairs> solve_by_lanczos(EigenProblem& problem, const Operator& c,
                                           const Plan& plan, Findings& findings) {
  for (Index block = plan.method.lanczos.block;; block *= 4) {
    Schedule schedule(problem, c, plan, block);
    const Lanczos::State state = schedule.run();
    if (state == Lanczos::State::converged) return schedule.result();
    if (state == Lanczos::State::needs_wider_block) continue;
    findings = schedule.findings(state);
    return std::nullopt;
  }
}

}  // namespace gpupca::detail
