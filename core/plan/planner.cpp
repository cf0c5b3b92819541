#include "core/plan/planner.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/cost_model.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/data/cross_product_sum.hpp"
#include "core/data/tsqr.hpp"
#include "core/runtime/panels.hpp"

namespace gpupca::detail {
namespace {

constexpr double kNetworkBytesPerSecond = 1e9;

/// The costs of the routes that work on one side of the data, in one precision. The side's matrix
/// has order m and sums `depth` products in each entry, on each rank.
class Estimator {
 public:
  Estimator(const Workload& work, const Rates& rates, Index limit, bool gram_side, ElementType type)
      : work_(work),
        rates_(rates),
        limit_(limit),
        base_{.precision = type, .gram_side = gram_side},
        order_(gram_side ? work.samples : work.features),
        m_(to_double(order_)),
        depth_(to_double(divide_up(gram_side ? work.features : work.samples, work.ranks))),
        k_(to_double(work.count)),
        size_(to_double(size_of(type))),
        flops_(rates.gemm / (type == ElementType::float64 ? rates.float64_slowdown : 1)) {
    // Every route ends with the components, twice over while they are completed and handed out.
    base_.bytes = k_ * to_double(work.features) * (size_ + 8) + 64 * to_double(work.features) +
                  16384 + panel_bytes();
    if (gram_side) {
      base_.seconds = (2 * k_ * m_ * depth_ + k_ * k_ * depth_) / flops_ + convert_seconds();
    }
    if (work.is_whole()) return;
    const Index row_bytes = work.features * size_of(work.input);
    // Chunks and slabs lie on the host, whose memory a device's limit is not about.
    const double counted = work.streams ? 0 : 1;
    if (work.has_source())
      base_.bytes += counted * to_double(row_bytes * chunk_rows(limit, row_bytes));
    if (!gram_side) return;
    // A pass for each slab of columns, and two more for the means and the back-projection.
    const Index column_bytes = work.samples * size_of(work.input);
    const Index slab = std::min(work.features, slab_columns(limit, column_bytes));
    base_.bytes += counted * to_double(slab * column_bytes);
    base_.seconds += to_double(divide_up(work.features, slab) + 2) * read_seconds() +
                     exchange_seconds(to_double(row_bytes) * to_double(work.samples));
  }

  [[nodiscard]] Plan dense() const {
    Plan plan = formed();
    plan.dense = true;
    plan.seconds += eigh_seconds(rates_, order_, work_.needs_all_values ? order_ : work_.count);
    plan.bytes += 8 * m_ * ((size_ == 4 ? 4.75 : 3.75) * m_ + 2 * k_);
    return plan;
  }

  [[nodiscard]] Plan formed_lanczos(Index block) const {
    const double read = memory_seconds(m_ * m_ * size_ / 2) / to_double(block);
    return with_lanczos(formed(), block, 2 * m_ * m_ / (rates_.thin * flops_) + read);
  }

  [[nodiscard]] Plan implicit_lanczos(Index block) const {
    Plan plan = base_;
    plan.solver = Solver::lanczos;
    plan.fused = fused_rate() > 0;
    const double flops = 4 * m_ * depth_;
    const double read =
        memory_seconds(m_ * depth_ * to_double(size_of(work_.input))) / to_double(block);
    const double product =
        plan.fused ? flops / fused_rate() + read
                   : flops / (0.75 * rates_.thin * flops_) + convert_seconds() / to_double(block);
    if (!work_.is_whole()) plan.bytes += 8 * m_ * to_double(block) * (plan.fused ? 2 : 1);
    return with_lanczos(
        plan, block,
        product + read_seconds() / to_double(block) + exchange_seconds(m_ * (8 + size_)));
  }

  [[nodiscard]] Plan randomized() const {
    Plan plan = base_;
    plan.solver = Solver::randomized;
    const double size = to_double(first_subspace_size(work_.count, order_));
    plan.seconds += 10 * size * m_ * (4 * depth_ + 12 * size) / flops_;
    plan.bytes += size * m_ * (4 * size_ + (work_.is_whole() ? 0 : 8)) + 48 * size * size;
    return plan;
  }

  [[nodiscard]] Plan svd() const {
    Plan plan = base_;
    plan.solver = Solver::svd;
    const double stack =
        m_ + to_double(svd_panel_rows(rates_, limit_, order_, static_cast<Index>(depth_)));
    plan.seconds += 2.5 * depth_ * m_ * m_ / (0.5 * flops_) +
                    6 * eigh_seconds(rates_, order_, order_) + read_seconds() +
                    exchange_seconds(8 * m_ * m_ * to_double(work_.ranks));
    plan.bytes += 8 * m_ * (m_ + std::max(stack, 6 * m_ + 2 * k_));
    return plan;
  }

 private:
  [[nodiscard]] Index pairs(Index order) const {
    return work_.count_is_known ? work_.count : order;
  }

  [[nodiscard]] double read_seconds() const {
    return m_ * depth_ * to_double(size_of(work_.input)) / work_.read_rate;
  }

  [[nodiscard]] double exchange_seconds(double bytes) const {
    return work_.ranks > 1 ? bytes / kNetworkBytesPerSecond : 0;
  }

  [[nodiscard]] double memory_seconds(double bytes) const {
    return bytes / rates_.bandwidth / (bytes <= to_double(rates_.cache_bytes) ? 1.3 : 1);
  }

  [[nodiscard]] double convert_seconds() const {
    const double input = to_double(size_of(work_.input));
    return m_ * depth_ *
           ((input + size_ / 2) / rates_.bandwidth + (work_.streams ? input / rates_.upload : 0));
  }

  [[nodiscard]] double panel_bytes() const {
    const double row = m_ * size_;
    const double rows =
        to_double(panel_rows(rates_, limit_, static_cast<Index>(row), kBlasPanelRows));
    // A streamed panel is there raw as well.
    return row * std::min(depth_, rows) * (work_.streams ? 3 : 1);
  }

  [[nodiscard]] double fused_rate() const {
    const bool contiguous = base_.gram_side ? work_.features_contiguous : work_.samples_contiguous;
    if (!contiguous || !work_.mean_is_small || work_.streams) return 0;
    if (work_.input == base_.precision) return rates_.fused * flops_ / rates_.gemm;
    const bool bytes = work_.input == ElementType::uint8 && size_ == 4;
    return bytes && work_.allows_rounded_vectors ? rates_.fused_bytes : 0;
  }

  /// The square matrix, not yet solved.
  [[nodiscard]] Plan formed() const {
    Plan plan = base_;
    plan.solver = base_.gram_side ? Solver::gram : Solver::covariance;
    plan.exact =
        work_.holds_bytes && rates_.byte_syrk > 0 && !(base_.gram_side && work_.standardized);
    const double rate = plan.exact ? rates_.byte_syrk : 0.9 * flops_;
    plan.forming_seconds = m_ * m_ * depth_ / rate + 2 * m_ * m_ * size_ / rates_.bandwidth +
                           convert_seconds() * (plan.exact && base_.gram_side ? 1.5 : 0.5) +
                           read_seconds() + exchange_seconds(4 * m_ * m_);
    const bool is_kept = work_.kept_square && work_.kept_square->second == base_.gram_side &&
                         size_of(work_.kept_square->first) >= size_of(base_.precision);
    if (work_.square_is_given || is_kept) plan.forming_seconds = 0;
    plan.seconds += plan.forming_seconds;
    const bool in_runs =
        work_.ranks > 1 || depth_ > to_double(plan.exact ? kMaxByteDepth : kFloatRunRows);
    const bool two_squares = plan.exact ? in_runs || size_ == 8 : in_runs && size_ == 4;
    plan.bytes += m_ * m_ * (two_squares ? 12 : size_);
    return plan;
  }

  [[nodiscard]] Plan with_lanczos(Plan plan, Index block, double product_seconds) const {
    const Index size = std::min(order_, expected_basis(work_.count, block, work_.is_tight));
    const double basis = to_double(size);
    const double orthogonalizing =
        m_ * (2 * basis + 30 * to_double(block)) / (0.6 * rates_.thin * flops_);
    plan.budget.block = block;
    const double idle = std::max(1.0, to_double(rates_.least_block) / to_double(block));
    plan.budget.seconds_per_vector =
        (product_seconds + orthogonalizing) * idle + rates_.step_seconds / to_double(block);
    // A guessed count costs more when it is too low; a much higher one gets a new plan.
    const double runs = work_.slowness * (work_.count_is_known ? 1 : 1.3);
    plan.iterating_seconds =
        runs * (basis * plan.budget.seconds_per_vector + eigh_seconds(rates_, size, pairs(size))) +
        2 * k_ * basis * m_ / flops_;
    plan.seconds += plan.iterating_seconds;
    const double capacity =
        to_double(basis_capacity(work_.count, block, work_.is_tight, order_) + block);
    plan.bytes += (capacity + k_ + 2 * to_double(block)) * m_ * size_ + 40 * capacity * capacity;
    return plan;
  }

  const Workload& work_;
  const Rates& rates_;
  Index limit_;
  Plan base_;
  Index order_;
  double m_, depth_, k_, size_, flops_;
};

void add_plans(const Estimator& side, const Workload& work, const Constraints& allowed,
               bool gram_side, std::vector<Plan>& plans) {
  const Index order = gram_side ? work.samples : work.features;
  // On the Gram side, each product with data that is not whole would take many passes.
  const bool implicit = !gram_side || work.is_whole();
  plans.push_back(side.dense());
  if (implicit && allowed.solver == Solver::randomized) plans.push_back(side.randomized());
  for (Index block = 4; block <= (work.has_source() ? 256 : 64); block *= 2) {
    // Where the basis would fill most of the space, a dense solver is sooner done.
    const bool suits =
        !work.needs_all_values && 3 * expected_basis(work.count, block, work.is_tight) <= 2 * order;
    if (allowed.formed_lanczos && suits) plans.push_back(side.formed_lanczos(block));
    const bool by_name = allowed.solver == Solver::lanczos && block == 8;
    if (implicit && allowed.implicit_lanczos && (suits || by_name))
      plans.push_back(side.implicit_lanczos(block));
  }
}

/// Every route that the constraints allow, fastest first.
std::vector<Plan> candidates(const Workload& work, const Constraints& allowed, const Rates& rates,
                             Index limit) {
  std::vector<Plan> plans;
  plans.reserve(8);
  for (const bool gram_side : {false, true}) {
    const Estimator wide(work, rates, limit, gram_side, ElementType::float64);
    if (gram_side == (work.samples < work.features)) plans.push_back(wide.svd());
    add_plans(wide, work, allowed, gram_side, plans);
    if (allowed.least_precision == ElementType::float64) continue;
    const std::size_t first = plans.size();
    add_plans({work, rates, limit, gram_side, ElementType::float32}, work, allowed, gram_side,
              plans);
    // Float32 may prove too coarse, and then its time is lost: the more likely, the more is kept.
    // It lasts for about 400 components of faces, and for all of a flat spectrum.
    const double share = to_double(work.count) / to_double(std::min(work.samples, work.features));
    const double risk =
        work.is_flat ? 0 : std::min(1.5, 0.1 + 0.6 * share + squared(to_double(work.count) / 600));
    for (std::size_t i = first; i < plans.size(); ++i) plans[i].seconds *= 1 + risk;
  }
  std::erase_if(plans, [&](const Plan& plan) {
    if (work.square_is_given) return plan.solver != Solver::covariance;
    return allowed.solver != Solver::automatic && plan.solver != allowed.solver;
  });
  std::stable_sort(plans.begin(), plans.end(),
                   [](const Plan& a, const Plan& b) { return a.seconds < b.seconds; });
  return plans;
}

double least_bytes(const std::vector<Plan>& plans) {
  const auto by_bytes = [](const Plan& a, const Plan& b) { return a.bytes < b.bytes; };
  return std::min_element(plans.begin(), plans.end(), by_bytes)->bytes;
}

}  // namespace

Plan choose_plan(const Workload& workload, const Constraints& constraints, const Rates& rates,
                 Index memory_limit) {
  std::vector<Plan> plans = candidates(workload, constraints, rates, memory_limit);
  if (least_bytes(plans) > to_double(memory_limit)) {
    // Panels grow with the limit, so the need is the first limit that is then enough.
    double needed = least_bytes(plans);
    for (double limit = 0; needed > limit && needed < 0x1p60;) {
      limit = std::ceil(1.01 * needed);
      needed = std::max(
          limit, least_bytes(candidates(workload, constraints, rates, static_cast<Index>(limit))));
    }
    require_memory(needed, memory_limit);
  }
  std::erase_if(plans, [&](const Plan& plan) { return plan.bytes > to_double(memory_limit); });
  // A source is read only once where the scatter matrix fits.
  const auto is_covariance = [](const Plan& plan) { return plan.solver == Solver::covariance; };
  if (workload.has_source() && workload.samples >= workload.features &&
      std::any_of(plans.begin(), plans.end(), is_covariance)) {
    std::erase_if(plans, std::not_fn(is_covariance));
  }

  // Lanczos gives way to a route whose time depends less on the spectrum.
  Plan best = plans.front();
  const auto rival = std::find_if(plans.begin(), plans.end(), [&](const Plan& plan) {
    return !plan.iterates() || (best.solver == Solver::lanczos && plan.solver != Solver::lanczos);
  });
  // By then the square matrix, if any, is there.
  if (rival != plans.end()) {
    best.budget.rival_seconds =
        rival->seconds - std::min(best.forming_seconds, rival->forming_seconds);
    best.budget.rival_iterating = rival->iterating_seconds;
  }
  best.budget.is_for_a_steep_spectrum =
      !workload.is_flat && best.precision != constraints.least_precision;
  return best;
}

Plan choose_plan(const Workspace& ws, Workload workload, Constraints constraints,
                 Index memory_limit) {
  const Collectives& ranks = ws.ranks();
  Rates rates = ws.rates();
  if (ranks.is_alone()) return choose_plan(workload, constraints, rates, memory_limit);
  const auto flag = [](bool value) { return value ? 1.0 : 0.0; };
  const std::vector<double> least = ranks.all_reduce_min(
      {to_double(memory_limit), rates.byte_syrk, rates.fused, rates.fused_bytes, workload.read_rate,
       flag(workload.samples_contiguous), flag(workload.holds_bytes)});
  rates.byte_syrk = least[1];
  rates.fused = least[2];
  rates.fused_bytes = least[3];
  workload.read_rate = least[4];
  workload.samples_contiguous = least[5] > 0;
  workload.holds_bytes = least[6] > 0;
  workload.ranks = ranks.size();
  Plan plan;
  if (ranks.is_root())
    plan = choose_plan(workload, constraints, rates, static_cast<Index>(least[0]));
  ranks.broadcast(plan);
  return plan;
}

std::string describe(const Plan& plan, const Workload& workload) {
  const Index order = plan.gram_side ? workload.samples : workload.features;
  const std::string_view precision = name_of(plan.precision);
  if (plan.solver == Solver::svd) return text("QR, then an SVD of order ", order);
  if (plan.solver == Solver::randomized) return text("subspace iteration in ", precision);
  const std::string lanczos = text("Lanczos in ", precision, " with blocks of ", plan.budget.block);
  if (plan.solver == Solver::lanczos) return lanczos + " on the data";
  return text("the ", plan.exact ? "exact integer" : precision,
              plan.gram_side ? " Gram" : " scatter", " matrix of order ", order, ", then ",
              plan.dense ? "a dense eigensolver" : lanczos);
}

}  // namespace gpupca::detail
