#include "core/eigen/eigensolvers.hpp"

namespace gpupca {

std::optional<Eigenpairs> solve_on_leader(
    EigenProblem& problem, const Operator& c,
    const std::function<std::optional<Eigenpairs>(const Operator&)>& solve) {
  Job& job = problem.job;
  const Team& team = job.team();
  if (team.is_alone()) return solve(c);

  std::optional<Eigenpairs> pairs;
  if (team.leads()) {
    Operator led = c;
    led.apply = [&](MatrixView vectors, MutableView out) {
      c.apply(job.copy_from_rank(vectors), out);
    };
    pairs = solve(c.needs_all_ranks ? led : c);
    job.copy_from_rank({});  // no vectors: the end
  } else {
    for (Buffer vectors; !(vectors = job.copy_from_rank({})).view().empty();)
      c.apply(vectors, job.allocate(c.type, vectors.view().rows, c.order));
  }

  bool solved = pairs.has_value();
  team.agree(solved);
  team.agree(problem.products);
  team.agree(problem.learnt_count);
  team.agree(problem.learnt_slowness);
  team.agree(problem.learnt_flat);
  team.agree(problem.stalled);
  if (!solved) return std::nullopt;
  if (!pairs) pairs.emplace();
  team.agree(pairs->values);
  team.agree(pairs->residuals);
  team.agree(pairs->smallest_used);
  team.agree(pairs->product_error);
  pairs->vectors = job.copy_from_rank(pairs->vectors);
  return pairs;
}

}  // namespace gpupca
