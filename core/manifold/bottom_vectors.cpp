// The eigenvalues wanted may be 1e-13 of the largest, so Lanczos runs on the pseudo-inverse of M,
// which is A+ A+' for A = I - W. Factors of A have a fraction of the entries that those of M would,
// and the root of its condition number.

#include "core/manifold/bottom_vectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "core/linalg/orthonormal.hpp"
#include "core/linalg/scaling.hpp"
#include "core/manifold/graph.hpp"
#include "core/plan/lanczos_schedule.hpp"

namespace gpupca::detail {
namespace {

constexpr double kInverseTolerance = 1e-10;
constexpr double kLargestResidual = 1e-7;

/// A has the null vector 1 on the right and some z on the left. B = A + e e' is regular, and solves
/// A's equations for the right-hand sides that have a solution.
class PseudoInverse {
 public:
  PseudoInverse(Workspace& ws, const SparseRows& w)
      : ws_(ws), constant_(1, w.order()), left_null_(1, w.order()) {
    std::fill_n(&constant_(0, 0), w.order(), 1 / std::sqrt(to_double(w.order())));
    // B is the closer to singular, the smaller z is at the anchor, where it is 1.
    const std::vector<Index> group = closed_group(w);
    const Index peak = factorize(w, group, group[0]);
    if (std::abs(left_null_(0, peak)) > 1e4) factorize(w, group, peak);
    scale_rows(ws, left_null_.mutable_view(), {1 / norms(ws, left_null_.view())[0]});
  }

  void apply(MutableView vectors) const {
    const Buffer overlaps = ws_.allocate(ElementType::float64, vectors.rows, 1);
    project_out(ws_, constant_.view(), vectors, overlaps);
    factors_->solve(vectors, true);
    project_out(ws_, left_null_.view(), vectors, overlaps);
    factors_->solve(vectors, false);
    project_out(ws_, constant_.view(), vectors, overlaps);
  }

 private:
  /// Returns where z is largest.
  Index factorize(const SparseRows& w, const std::vector<Index>& group, Index anchor) {
    factors_.emplace(w, group, anchor);
    left_null_ = Table(1, w.order());
    double* z = &left_null_(0, 0);
    z[anchor] = 1;
    factors_->solve(left_null_.mutable_view(), true);
    return std::max_element(z, z + w.order(),
                            [](double a, double b) { return std::abs(a) < std::abs(b); }) -
           z;
  }

  Workspace& ws_;
  std::optional<SparseFactors> factors_;
  Table constant_;
  Table left_null_;
};

/// Fills in the values and the residual from M itself, which also checks the factors.
void measure(const SparseRows& w, BottomVectors& found) {
  const Index order = w.order();
  std::vector<double> diagonal(order, 1);
  for (std::size_t at = 0; at < w.entries.size(); ++at)
    diagonal[w.columns[at]] += squared(w.entries[at]);
  const double size = *std::max_element(diagonal.begin(), diagonal.end());
  for (Index pair = 0; pair < found.vectors.rows(); ++pair) {
    const std::vector<double> v = found.vectors.row(pair);
    std::vector<double> image(order);
    double value = 0;
    for (Index i = 0; i < order; ++i) {
      double error = v[i];
      for (Index at = i * w.width; at < (i + 1) * w.width; ++at)
        error -= w.entries[at] * v[w.columns[at]];
      for (Index at = i * w.width; at < (i + 1) * w.width; ++at)
        image[w.columns[at]] -= w.entries[at] * error;
      image[i] += error;
      value += squared(error);
    }
    double squares = 0;
    for (Index i = 0; i < order; ++i) squares += squared(image[i] - value * v[i]);
    const double residual = std::sqrt(squares) / size;
    if (!(residual <= kLargestResidual)) {
      throw InputError(text("dimension ", pair + 1, " of the embedding has a residual of ",
                            residual, ": the graph is all but in pieces; take more neighbors"));
    }
    found.values.push_back(value);
    found.max_residual = std::max(found.max_residual, residual);
  }
}

}  // namespace

BottomVectors bottom_vectors(Workspace& ws, const SparseRows& w, Index count, std::uint64_t seed) {
  const Index order = w.order();
  ws.timer().begin("factorization");
  const PseudoInverse inverse(ws, w);

  ws.timer().begin("eigensolve");
  Random random(seed);
  const Buffer probe = ws.allocate(ElementType::float64, 1, order);
  fill_random(ws, random, probe);
  inverse.apply(probe);
  const double unit =
      1 / norms(ws, probe)[0] / std::sqrt(to_double(order));  // the top is then about 1
  const Operator c{order, ElementType::float64, [&](MatrixView vectors, MutableView out) {
                     ws.backend().convert({vectors}, out);
                     inverse.apply(out);
                     scale_rows(ws, out, std::vector(out.rows, unit));
                   }};
  const Selection selection(count, order, order, true);
  const Contract contract(ElementType::float64, kInverseTolerance);
  EigenProblem problem{ws, selection, contract, random};
  Plan plan;
  plan.method.lanczos = {.block = count <= 2 ? 2 : 4,
                         .seconds_per_vector = 3e-7 * to_double(order)};
  Findings findings;
  const std::optional<Eigenpairs> pairs = solve_by_lanczos(problem, c, plan, findings);
  if (!pairs) {
    throw InputError(
        "the embedding does not converge, as when the neighbor graph is nearly in pieces; take "
        "more neighbors");
  }
  BottomVectors found{download(ws, pairs->vectors), {}};
  found.products = problem.products;
  measure(w, found);
  return found;
}

}  // namespace gpupca::detail
