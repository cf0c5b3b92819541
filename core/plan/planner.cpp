#include "core/plan/planner.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/cost_model.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/data/cross_product_sum.hpp"
#include "core/data/tsqr.hpp"
#include "core/runtime/panels.hpp"

namespace gpupca {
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
        m_(real(order_)),
        depth_(real(divide_up(gram_side ? work.features : work.samples, work.ranks))),
        k_(real(work.count)),
        size_(real(size_of(type))),
        flops_(rates.gemm / (type == ElementType::float64 ? rates.float64_slowdown : 1)) {
    // Every route ends with the components, twice over while they are completed and handed out.
    base_.bytes =
        k_ * real(work.features) * (size_ + 8) + 64 * real(work.features) + 16384 + panel_bytes();
    if (gram_side) {
      base_.seconds = (2 * k_ * m_ * depth_ + k_ * k_ * depth_) / flops_ + convert_seconds();
    }
    if (work.is_whole()) return;
    const Index row_bytes = work.features * size_of(work.input);
    // Chunks and slabs lie on the host, whose memory a device's limit is not about.
    const double counted = work.streams ? 0 : 1;
    if (work.has_source()) base_.bytes += counted * real(row_bytes * chunk_rows(limit, row_bytes));
    if (!gram_side) return;
    // A pass for each slab of columns, and two more for the means and the back-projection.
    const Index column_bytes = work.samples * size_of(work.input);
    const Index slab = std::min(work.features, slab_columns(limit, column_bytes));
    base_.bytes += counted * real(slab * column_bytes);
    base_.seconds += real(divide_up(work.features, slab) + 2) * read_seconds() +
                     exchange_seconds(real(row_bytes) * real(work.samples));
  }

  [[nodiscard]] Route dense() const {
    Route route = formed();
    route.dense = true;
    route.seconds += eigh_seconds(rates_, order_, work_.needs_all_values ? order_ : work_.count);
    route.bytes += 8 * m_ * ((size_ == 4 ? 4.75 : 3.75) * m_ + 2 * k_);
    return route;
  }

  [[nodiscard]] Route formed_lanczos(Index block) const {
    const double read = memory_seconds(m_ * m_ * size_ / 2) / real(block);
    return with_lanczos(formed(), block, 2 * m_ * m_ / (rates_.thin * flops_) + read);
  }

  [[nodiscard]] Route implicit_lanczos(Index block) const {
    Route route = base_;
    route.solver = Solver::lanczos;
    route.fused = fused_rate() > 0;
    const double flops = 4 * m_ * depth_;
    const double read = memory_seconds(m_ * depth_ * real(size_of(work_.input))) / real(block);
    const double product =
        route.fused ? flops / fused_rate() + read
                    : flops / (0.75 * rates_.thin * flops_) + convert_seconds() / real(block);
    if (!work_.is_whole()) route.bytes += 8 * m_ * real(block) * (route.fused ? 2 : 1);
    return with_lanczos(
        route, block, product + read_seconds() / real(block) + exchange_seconds(m_ * (8 + size_)));
  }

  [[nodiscard]] Route randomized() const {
    Route route = base_;
    route.solver = Solver::randomized;
    const double size = real(first_subspace_size(work_.count, order_));
    route.seconds += 10 * size * m_ * (4 * depth_ + 12 * size) / flops_;
    route.bytes += size * m_ * (4 * size_ + (work_.is_whole() ? 0 : 8)) + 48 * size * size;
    return route;
  }

  [[nodiscard]] Route svd() const {
    Route route = base_;
    route.solver = Solver::svd;
    const double stack =
        m_ + real(svd_panel_rows(rates_, limit_, order_, static_cast<Index>(depth_)));
    route.seconds += 2.5 * depth_ * m_ * m_ / (0.5 * flops_) +
                     6 * eigh_seconds(rates_, order_, order_) + read_seconds() +
                     exchange_seconds(8 * m_ * m_ * real(work_.ranks));
    route.bytes += 8 * m_ * (m_ + std::max(stack, 6 * m_ + 2 * k_));
    return route;
  }

 private:
  [[nodiscard]] Index pairs(Index order) const {
    return work_.count_is_known ? work_.count : order;
  }

  [[nodiscard]] double read_seconds() const {
    return m_ * depth_ * real(size_of(work_.input)) / work_.read_rate;
  }

  [[nodiscard]] double exchange_seconds(double bytes) const {
    return work_.ranks > 1 ? bytes / kNetworkBytesPerSecond : 0;
  }

  [[nodiscard]] double memory_seconds(double bytes) const {
    return bytes / rates_.bandwidth / (bytes <= real(rates_.cache_bytes) ? 1.3 : 1);
  }

  [[nodiscard]] double convert_seconds() const {
    const double input = real(size_of(work_.input));
    return m_ * depth_ *
           ((input + size_ / 2) / rates_.bandwidth + (work_.streams ? input / rates_.upload : 0));
  }

  [[nodiscard]] double panel_bytes() const {
    const double row = m_ * size_;
    const double rows = real(panel_rows(rates_, limit_, static_cast<Index>(row), kBlasPanelRows));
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
  [[nodiscard]] Route formed() const {
    Route route = base_;
    route.solver = base_.gram_side ? Solver::gram : Solver::covariance;
    route.exact =
        work_.holds_bytes && rates_.byte_syrk > 0 && !(base_.gram_side && work_.standardized);
    const double rate = route.exact ? rates_.byte_syrk : 0.9 * flops_;
    route.forming_seconds = m_ * m_ * depth_ / rate + 2 * m_ * m_ * size_ / rates_.bandwidth +
                            convert_seconds() * (route.exact && base_.gram_side ? 1.5 : 0.5) +
                            read_seconds() + exchange_seconds(4 * m_ * m_);
    const bool is_kept = work_.kept_square && work_.kept_square->second == base_.gram_side &&
                         size_of(work_.kept_square->first) >= size_of(base_.precision);
    if (work_.square_is_given || is_kept) route.forming_seconds = 0;
    route.seconds += route.forming_seconds;
    const bool in_runs =
        work_.ranks > 1 || depth_ > real(route.exact ? kMaxByteDepth : kFloatRunRows);
    const bool two_squares = route.exact ? in_runs || size_ == 8 : in_runs && size_ == 4;
    route.bytes += m_ * m_ * (two_squares ? 12 : size_);
    return route;
  }

  [[nodiscard]] Route with_lanczos(Route route, Index block, double product_seconds) const {
    const Index size = std::min(order_, expected_basis(work_.count, block, work_.is_tight));
    const double basis = real(size);
    const double orthogonalizing =
        m_ * (2 * basis + 30 * real(block)) / (0.6 * rates_.thin * flops_);
    route.budget.block = block;
    const double idle = std::max(1.0, real(rates_.least_block) / real(block));
    route.budget.seconds_per_vector =
        (product_seconds + orthogonalizing) * idle + rates_.step_seconds / real(block);
    // A guessed count costs more when it is too low; a much higher one gets a new plan.
    const double runs = work_.slowness * (work_.count_is_known ? 1 : 1.3);
    route.iterating_seconds =
        runs * (basis * route.budget.seconds_per_vector + eigh_seconds(rates_, size, pairs(size))) +
        2 * k_ * basis * m_ / flops_;
    route.seconds += route.iterating_seconds;
    const double capacity =
        real(basis_capacity(work_.count, block, work_.is_tight, order_) + block);
    route.bytes += (capacity + k_ + 2 * real(block)) * m_ * size_ + 40 * capacity * capacity;
    return route;
  }

  const Workload& work_;
  const Rates& rates_;
  Index limit_;
  Route base_;
  Index order_;
  double m_, depth_, k_, size_, flops_;
};

void add_routes(const Estimator& side, const Workload& work, const Constraints& allowed,
                bool gram_side, std::vector<Route>& routes) {
  const Index order = gram_side ? work.samples : work.features;
  // On the Gram side, each product with data that is not whole would take many passes.
  const bool implicit = !gram_side || work.is_whole();
  routes.push_back(side.dense());
  if (implicit && allowed.solver == Solver::randomized) routes.push_back(side.randomized());
  for (Index block = 4; block <= (work.has_source() ? 256 : 64); block *= 2) {
    // Where the basis would fill most of the space, a dense solver is sooner done.
    const bool suits =
        !work.needs_all_values && 3 * expected_basis(work.count, block, work.is_tight) <= 2 * order;
    if (allowed.formed_lanczos && suits) routes.push_back(side.formed_lanczos(block));
    const bool by_name = allowed.solver == Solver::lanczos && block == 8;
    if (implicit && allowed.implicit_lanczos && (suits || by_name))
      routes.push_back(side.implicit_lanczos(block));
  }
}

/// Every route that the constraints allow, fastest first.
std::vector<Route> candidates(const Workload& work, const Constraints& allowed, const Rates& rates,
                              Index limit) {
  std::vector<Route> routes;
  routes.reserve(8);
  for (const bool gram_side : {false, true}) {
    const Estimator wide(work, rates, limit, gram_side, ElementType::float64);
    if (gram_side == (work.samples < work.features)) routes.push_back(wide.svd());
    add_routes(wide, work, allowed, gram_side, routes);
    if (allowed.least_precision == ElementType::float64) continue;
    const std::size_t first = routes.size();
    add_routes({work, rates, limit, gram_side, ElementType::float32}, work, allowed, gram_side,
               routes);
    // Float32 may prove too coarse, and then its time is lost: the more likely, the more is kept.
    // It lasts for about 400 components of faces, and for all of a flat spectrum.
    const double share = real(work.count) / real(std::min(work.samples, work.features));
    const double risk =
        work.is_flat ? 0 : std::min(1.5, 0.1 + 0.6 * share + squared(real(work.count) / 600));
    for (std::size_t i = first; i < routes.size(); ++i) routes[i].seconds *= 1 + risk;
  }
  std::erase_if(routes, [&](const Route& route) {
    if (work.square_is_given) return route.solver != Solver::covariance;
    return allowed.solver != Solver::automatic && route.solver != allowed.solver;
  });
  std::stable_sort(routes.begin(), routes.end(),
                   [](const Route& a, const Route& b) { return a.seconds < b.seconds; });
  return routes;
}

double least_bytes(const std::vector<Route>& routes) {
  const auto by_bytes = [](const Route& a, const Route& b) { return a.bytes < b.bytes; };
  return std::min_element(routes.begin(), routes.end(), by_bytes)->bytes;
}

}  // namespace

Route plan_route(const Workload& workload, const Constraints& constraints, const Rates& rates,
                 Index memory_limit) {
  std::vector<Route> routes = candidates(workload, constraints, rates, memory_limit);
  if (least_bytes(routes) > real(memory_limit)) {
    // Panels grow with the limit, so the need is the first limit that is then enough.
    double needed = least_bytes(routes);
    for (double limit = 0; needed > limit && needed < 0x1p60;) {
      limit = std::ceil(1.01 * needed);
      needed = std::max(
          limit, least_bytes(candidates(workload, constraints, rates, static_cast<Index>(limit))));
    }
    require_memory(needed, memory_limit);
  }
  std::erase_if(routes, [&](const Route& route) { return route.bytes > real(memory_limit); });
  // A source is read only once where the scatter matrix fits.
  const auto is_covariance = [](const Route& route) { return route.solver == Solver::covariance; };
  if (workload.has_source() && workload.samples >= workload.features &&
      std::any_of(routes.begin(), routes.end(), is_covariance)) {
    std::erase_if(routes, std::not_fn(is_covariance));
  }

  // Lanczos gives way to a route whose time depends less on the spectrum.
  Route best = routes.front();
  const auto rival = std::find_if(routes.begin(), routes.end(), [&](const Route& route) {
    return !route.iterates() || (best.solver == Solver::lanczos && route.solver != Solver::lanczos);
  });
  // By then the square matrix, if any, is there.
  if (rival != routes.end()) {
    best.budget.rival_seconds =
        rival->seconds - std::min(best.forming_seconds, rival->forming_seconds);
    best.budget.rival_iterating = rival->iterating_seconds;
  }
  best.budget.is_for_a_steep_spectrum =
      !workload.is_flat && best.precision != constraints.least_precision;
  return best;
}

Route plan_route(const Job& job, Workload workload, Constraints constraints, Index memory_limit) {
  const Team& team = job.team();
  Rates rates = job.rates();
  if (team.is_alone()) return plan_route(workload, constraints, rates, memory_limit);
  const auto flag = [](bool value) { return value ? 1.0 : 0.0; };
  const std::vector<double> least = team.least(
      {real(memory_limit), rates.byte_syrk, rates.fused, rates.fused_bytes, workload.read_rate,
       flag(workload.samples_contiguous), flag(workload.holds_bytes)});
  rates.byte_syrk = least[1];
  rates.fused = least[2];
  rates.fused_bytes = least[3];
  workload.read_rate = least[4];
  workload.samples_contiguous = least[5] > 0;
  workload.holds_bytes = least[6] > 0;
  workload.ranks = team.size();
  Route route;
  if (team.leads()) route = plan_route(workload, constraints, rates, static_cast<Index>(least[0]));
  team.agree(route);
  return route;
}

std::string describe(const Route& route, const Workload& workload) {
  const Index order = route.gram_side ? workload.samples : workload.features;
  const std::string_view precision = name_of(route.precision);
  if (route.solver == Solver::svd) return text("QR, then an SVD of order ", order);
  if (route.solver == Solver::randomized) return text("subspace iteration in ", precision);
  const std::string lanczos =
      text("Lanczos in ", precision, " with blocks of ", route.budget.block);
  if (route.solver == Solver::lanczos) return lanczos + " on the data";
  return text("the ", route.exact ? "exact integer" : precision,
              route.gram_side ? " Gram" : " scatter", " matrix of order ", order, ", then ",
              route.dense ? "a dense eigensolver" : lanczos);
}

}  // namespace gpupca
