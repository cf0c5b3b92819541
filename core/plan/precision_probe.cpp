#include "core/plan/precision_probe.hpp"

#include "core/eigen/lanczos.hpp"
#include "core/eigen/ritz.hpp"
#include "core/plan/error_model.hpp"

namespace gpupca::detail {

bool probe_spectrum(DataMatrix& data, const EigenProblem& problem, Plan& plan) {
  constexpr Index kBlock = 4;
  constexpr double kLeastSeconds = 1e-3;
  Workspace& ws = problem.ws;
  const Method& method = plan.method;
  const DataProfile& profile = plan.workload.data;
  const Index order = profile.order(method.product.side);
  const double dense_seconds = ws.costs().eigh_seconds(order, plan.workload.count);
  if (plan.constraints.least_precision == ElementType::float64 ||
      !method.uses_dense_eigensolver() || !profile.is_local() || !profile.has_rows ||
      ws.costs().eigh.float32 == 1 ||
      dense_seconds < std::max(kLeastSeconds, method.forming_seconds / 2))
    return false;
  ws.timer().begin("eigensolve");
  Random random = problem.random;
  EigenProblem own{ws, problem.selection, problem.contract, random};
  const Operator c = data.implicit_operator(
      {method.product.side, ElementType::float32,
       ProductKind::floating_point(Operation::two_gemms, ElementType::float32)});
  Lanczos lanczos(own, c, kBlock, 4 * kBlock);
  lanczos.extend_to(3 * kBlock, 3 * kBlock);
  const double mean = data.columns().total / to_double(problem.selection.rank_limit());
  return plan.workload.is_mild = lanczos.ritz_values()[0] <= fitted::kMildSpectrum * mean;
}

bool probe_precision(DataMatrix& data, const EigenProblem& problem, Plan& plan) {
  Workspace& ws = problem.ws;
  const Method& method = plan.method;
  // As a fraction of the product's time. float32 is mostly right, and float64 often not needed.
  const double most_overhead = method.product.precision == ElementType::float32 ? 0.03 : 0.1;
  const Selection& selection = problem.selection;
  const Side side = method.product.side;
  const Index order = plan.workload.data.order(side);
  const Index depth = plan.workload.data.depth(side);
  const Index count = pairs_to_compute(selection, order, 0);
  const Index rows =
      std::max(4 * selection.expected_count() + 256, std::min(4 * order, depth / 64));
  const double seconds = method.forming_seconds * to_double(rows) / to_double(depth) +
                         ws.costs().eigh_seconds(order, count);
  // The sample and its eigensolver take up to six matrices of float64.
  if (plan.constraints.least_precision == ElementType::float64 || !method.forms_cross_product() ||
      method.product.kind.is_exact() || seconds > most_overhead * method.forming_seconds ||
      48 * order * order + data.bytes() > ws.memory_limit() / 2)
    return false;
  ws.timer().begin("product");
  const Buffer sample = data.sampled_cross_product(side, rows);
  if (sample.view().empty()) return false;

  std::vector<double> values =
      leading_pairs(ws, ws.copy(sample, ElementType::float64), count).values;
  for (double& value : values) value *= to_double(depth) / to_double(rows);
  const double smallest = values[std::min(selection.used(values), count) - 1];
  const ErrorModel errors{problem.contract, data.columns(), method,
                          side == Side::scatter ? data.columns().largest_feature : 0};
  const double error = errors.bound(values[0], ElementType::float32);
  const auto tolerates = [&](double factor) {
    return problem.contract.tolerates(factor * error, smallest, values[0]);
  };
  if (Workload::Rounding& rounding = plan.workload.rounding; rounding.deviation > 0)
    rounding = allowed_rounding(problem.contract, data.columns(), smallest / fitted::kSampleMargin);
  if (tolerates(fitted::kSampleMargin)) return plan.workload.float32_suffices = true;
  if (!tolerates(method.uses_dense_eigensolver() ? 1 : 1 / fitted::kRefinableError))
    plan.constraints.least_precision = ElementType::float64;
  return true;
}

}  // namespace gpupca::detail
