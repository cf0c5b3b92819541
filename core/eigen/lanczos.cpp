#include "core/eigen/lanczos.hpp"

namespace gpupca::detail {

void Lanczos::extend_to(Index target, Index expected) {
  do {
    const Index before = size();
    basis_.extend();
    multiplied_ += size() - before;
    problem_.ws.timer().report(to_double(multiplied_) /
                               to_double(std::max(target, expected) + block_));
  } while (!basis_.spans_everything() &&
           (!basis_.knows_residuals() || (multiplied_ < target && !basis_.is_full())));
}

Lanczos::State Lanczos::test_convergence() {
  constexpr Index kGrantedRestarts = 8;  // before either bound on the work applies
  const Index spare = basis_.is_full() ? (size() - wanted_) / 3 + 1 : 1;
  pairs_ = basis_.ritz_pairs(pairs_to_compute(problem_.selection, size(), spare));
  residuals_ = basis_.residuals(pairs_);
  wanted_ = problem_.selection.count(pairs_.values);
  if (basis_.spans_everything()) return State::converged;
  converged_ = count_converged(problem_.contract, pairs_.values, residuals_, wanted_);
  if (converged_ == wanted_ && wanted_ < size())
    return may_miss_multiplicity() ? State::needs_wider_block : State::converged;
  if (restarts_ < kGrantedRestarts) return State::running;
  if (is_limited_by_rounding()) return State::stalled;
  return multiplied_ > 2 * c_.order ? State::exhausted : State::running;
}

// A block of b vectors finds a repeated eigenvalue at most b times, and no residual shows that more
// are missing. So b values above the last one kept that their residuals cannot tell apart may be
// more.
bool Lanczos::may_miss_multiplicity() const {
  const std::vector<double>& values = pairs_.values;
  const double last = values[wanted_ - 1];
  for (Index first = 0; first + block_ < wanted_; ++first) {
    const auto group = residuals_.begin() + first;
    const double blur = 10 * *std::max_element(group, group + block_) +
                        fitted::kMultiplicityBlur * epsilon_of(c_.type) * values[0];
    if (values[first] - values[first + block_ - 1] <= blur &&
        !problem_.contract.tolerates(values[first] - last, last, values[0]))
      return true;
  }
  return false;
}

// Whether the error that no iteration removes is more than the contract allows the last wanted
// value.
bool Lanczos::is_limited_by_rounding() const {
  const Index last = std::min(wanted_, std::ssize(pairs_.values)) - 1;
  const double top = pairs_.values[0];
  return !problem_.contract.tolerates(fitted::kIterationError * epsilon_of(c_.type) * top,
                                      pairs_.values[last] + residuals_[last], top);
}

void Lanczos::make_room(Index capacity) {
  if (!basis_.is_full()) return;
  if (capacity > basis_.capacity()) return basis_.reserve(capacity);
  pairs_.values.resize(std::min(std::ssize(pairs_.values), wanted_ + (size() - wanted_) / 3 + 1));
  basis_.restart(pairs_);
  ++restarts_;
}

Eigenpairs Lanczos::result() {
  Buffer vectors = basis_.ritz_vectors(pairs_, wanted_);
  const double next =
      wanted_ < std::ssize(pairs_.values) ? pairs_.values[wanted_] + residuals_[wanted_] : HUGE_VAL;
  Eigenpairs kept = keep_first(wanted_, std::move(pairs_.values), std::move(residuals_),
                               std::move(vectors), problem_.selection);
  kept.next_value = next;
  kept.product_error = basis_.product_error();
  return kept;
}

}  // namespace gpupca::detail
