#include "core/decomposition.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/input_checks.hpp"
#include "core/orthonormal.hpp"
#include "core/products.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

MatrixView checked(MatrixView data, Preparation preparation) {
  require_valid_view(data, "the data");
  const Index least = preparation == Preparation::none ? 1 : 2;
  if (data.rows < least) {
    throw InputError(text("the data needs at least ", least, least == 1 ? " sample" : " samples",
                          ", but has ", data.rows));
  }
  if (data.cols == 0) throw InputError("the data has no features");
  return data;
}

/// `vectors` with more rows, of which the first `good` stay and the others are random.
Buffer completed(Job& job, Random& random, Buffer vectors, Index good, Index count) {
  if (vectors.view().rows != count) {
    Buffer larger = job.allocate(vectors.view().type, count, vectors.view().cols);
    if (good > 0) job.backend().convert({vectors.rows(0, good)}, larger.rows(0, good));
    vectors = std::move(larger);
  }
  complete_basis(job, random, vectors, good);
  return vectors;
}

/// Runs routes until one meets the contract.
class Decomposer {
 public:
  Decomposer(Job& job, Dataset& data, const Request& request)
      : job_(job),
        data_(data),
        contract_(request.contract),
        selection_(request.selection),
        random_(request.seed),
        problem_{job, selection_, contract_, random_},
        workload_(request.workload()),
        constraints_{.solver = request.solver, .least_precision = contract_.result_type()} {
    selection_.set_scale(data.total(), 1 / (squared(data.unit()) * real(data.samples() - 1)));
    const MatrixView raw = data.raw();
    workload_.samples_contiguous = has_contiguous_rows(raw);
    workload_.features_contiguous = has_contiguous_rows(raw.transposed());
    workload_.holds_bytes = data.holds_bytes();
    workload_.mean_is_small = data.mean_is_small();
    if (!data.suits_float32()) constraints_.least_precision = ElementType::float64;
  }

  Decomposition run() {
    const bool named = constraints_.solver != Solver::automatic;
    reason_ = named ? "asked for by name: " : "estimated fastest: ";
    Route route = plan();
    if (data_.total() == 0 || selection_.fixed_count() == 0) return without_solving(route);
    for (;; route = plan()) {
      reason_ += describe(route, workload_);
      std::optional<Eigenpairs> pairs = attempt(route);
      if (!pairs) {
        reason_ += "; it converged too slowly, so ";
        constraints_.implicit_lanczos = false;
        constraints_.formed_lanczos = route.solver == Solver::lanczos;
      } else if (is_accurate(route, *pairs)) {
        return finish(route, std::move(*pairs));
      } else {
        reason_ += "; the singular values span too wide a range for that, so ";
        if (route.precision == ElementType::float64) constraints_.solver = Solver::svd;
        constraints_.least_precision = ElementType::float64;
      }
    }
  }

 private:
  Route plan() {
    return plan_route(workload_, constraints_, job_.rates(),
                      job_.memory_limit() - (job_.on_host() ? 0 : job_.live_bytes()));
  }

  Centred side_of(const Route& route, ElementType type) {
    const Centred a = data_.centred(type);
    return route.gram_side ? a.transposed() : a;
  }

  std::optional<Eigenpairs> attempt(const Route& route) {
    const Centred a = side_of(route, route.precision);
    if (route.solver == Solver::svd) return solve_by_svd(problem_, a);
    if (route.solver == Solver::lanczos || route.solver == Solver::randomized) {
      job_.begin_stage("eigensolve");
      const Operator c = implicit_operator(job_, a, route.fused);
      if (route.solver == Solver::randomized) return solve_by_subspace_iteration(problem_, c);
      return solve_by_lanczos(problem_, c, route.budget);
    }
    job_.begin_stage("product");
    const Buffer square = route.exact ? exact_scatter(job_, data_, route.gram_side, route.precision)
                                      : scatter(job_, a);
    job_.begin_stage("eigensolve");
    const MatrixView c = square;
    const Table diagonal = job_.fetch({c.data, c.type, c.rows, 1, c.row_stride + 1, 1});
    largest_diagonal_ = 0;
    for (Index i = 0; i < c.rows; ++i)
      largest_diagonal_ = std::max(largest_diagonal_, diagonal(i, 0));
    if (route.dense) return solve_densely(problem_, c);
    return solve_by_lanczos(problem_, formed_operator(job_, c), route.budget);
  }

  /// Rounding moves each eigenvalue of a squared matrix by a share of the largest, and a sum of
  /// products by a share of the largest diagonal entry. The factors are measured, with a margin.
  [[nodiscard]] bool is_accurate(const Route& route, const Eigenpairs& pairs) const {
    if (route.solver == Solver::svd) return true;
    const double top = pairs.values[0];
    const bool formed = route.solver == Solver::covariance || route.solver == Solver::gram;
    const double sums = !formed       ? 2 * data_.largest_feature()
                        : route.exact ? 0
                                      : 8 * largest_diagonal_;
    const double solving = route.precision == ElementType::float32 ? 0.75 * top : 4 * top;
    return contract_.tolerates(epsilon_of(route.precision) * (solving + sums), pairs.smallest_used,
                               top);
  }

  [[nodiscard]] Report report_of(const Route& route) const {
    Report report;
    report.solver = route.solver;
    report.precision = route.precision;
    report.reason = reason_;
    report.products = problem_.products;
    return report;
  }

  Decomposition without_solving(const Route& route) {
    reason_ = "there is nothing to solve";
    const Index count = selection_.fixed_count().value_or(1);
    Buffer components = job_.allocate(route.precision, count, data_.features());
    complete_basis(job_, random_, components, 0);
    return {std::vector<double>(count), std::move(components), report_of(route)};
  }

  Decomposition finish(const Route& route, Eigenpairs pairs) {
    Decomposition result{std::move(pairs.values), {}, report_of(route)};
    const double top = result.values[0];
    const Index found = std::ssize(result.values);
    Index& rank = result.report.rank;
    for (Index i = 0; i < found; ++i) {
      result.report.max_residual =
          std::max(result.report.max_residual,
                   contract_.relative_residual(result.values[i], pairs.residuals[i], top));
      if (!contract_.is_beyond_rank(result.values[i], top)) rank = i + 1;
    }
    const Index count = selection_.fixed_count().value_or(found);
    result.values.resize(rank);
    result.values.resize(count);
    if (route.gram_side) {
      job_.begin_stage("back-projection");
      result.components = project_back(job_, side_of(route, pairs.vectors.view().type),
                                       pairs.vectors, rank, count, contract_, random_);
    } else {
      result.components = completed(job_, random_, std::move(pairs.vectors), found, count);
    }
    return result;
  }

  Job& job_;
  Dataset& data_;
  const Contract& contract_;
  Selection selection_;
  Random random_;
  EigenProblem problem_;
  Workload workload_;
  Constraints constraints_;
  std::string reason_;
  double largest_diagonal_ = 0;
};

}  // namespace

Request::Request(MatrixView view, Preparation steps, const SvdOptions& options)
    : data(checked(view, steps)),
      preparation(steps),
      solver(options.solver),
      seed(options.seed),
      contract(result_type_of(view.type), options.tolerance),
      selection(options.components, view.rows, view.cols, steps != Preparation::none) {}

Workload Request::workload() const {
  return {.samples = data.rows,
          .features = data.cols,
          .count = selection.expected_count(),
          .needs_all_values = selection.needs_all_values(),
          .input = data.type,
          .samples_contiguous = has_contiguous_rows(data),
          .features_contiguous = has_contiguous_rows(data.transposed()),
          .holds_bytes = data.type == ElementType::uint8,
          .standardized = preparation == Preparation::standardize,
          .allows_rounded_vectors = contract.allows_rounded_vectors()};
}

Decomposition decompose(Job& job, Dataset& data, const Request& request) {
  return Decomposer(job, data, request).run();
}

Buffer project_back(Job& job, const Centred& a, MatrixView vectors, Index rank, Index count,
                    const Contract& contract, Random& random) {
  if (rank == 0) return completed(job, random, job.allocate(vectors.type, 0, a.rows()), 0, count);
  Buffer images = multiply(job, a, vectors.row_range(0, rank));
  std::vector<double> factors = norms(job, images);
  for (double& factor : factors) factor = 1 / factor;
  scale_rows(job, images, factors);
  // Dividing by a small s magnifies what rounding left of the larger components.
  if (orthonormality_error(job, images) > contract.orthonormality() / 8)
    orthonormalise(job, images);
  return completed(job, random, std::move(images), rank, count);
}

}  // namespace gpupca
