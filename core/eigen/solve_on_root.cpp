#include "core/eigen/eigensolvers.hpp"

namespace gpupca::detail {

std::optional<Eigenpairs> solve_on_root(
    EigenProblem& problem, const Operator& c,
    const std::function<std::optional<Eigenpairs>(const Operator&)>& solve) {
  Workspace& ws = problem.ws;
  const Collectives& ranks = ws.ranks();
  if (ranks.is_alone()) return solve(c);

  std::optional<Eigenpairs> pairs;
  if (ranks.is_root()) {
    Operator led = c;
    led.apply = [&](MatrixView vectors, MutableView out) {
      c.apply(broadcast_matrix(ws, vectors), out);
    };
    pairs = solve(c.needs_all_ranks ? led : c);
    broadcast_matrix(ws, {});  // no vectors: the end
  } else {
    for (Buffer vectors; !(vectors = broadcast_matrix(ws, {})).view().empty();)
      c.apply(vectors, ws.allocate(c.type, vectors.view().rows, c.order));
  }

  bool solved = pairs.has_value();
  ranks.broadcast(solved);
  ranks.broadcast(problem.products);
  if (!solved) return std::nullopt;
  if (!pairs) pairs.emplace();
  ranks.broadcast(pairs->values);
  ranks.broadcast(pairs->residuals);
  ranks.broadcast(pairs->smallest_used);
  ranks.broadcast(pairs->product_error);
  pairs->vectors = broadcast_matrix(ws, pairs->vectors);
  return pairs;
}

}  // namespace gpupca::detail
