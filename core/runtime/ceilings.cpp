#include "gpupca/ceilings.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/rates.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca {
namespace {

/// Times a backend's operations on random operands, sized by its built-in rates.
class Timings {
 public:
  explicit Timings(const Context& context)
      : guard_(context, context.options().backend == BackendKind::cuda ? BackendKind::cuda
                                                                       : BackendKind::cpu),
        backend_(guard_.backend()),
        ws_(backend_,
            {.threads = context.options().threads, .memory_limit = context.options().memory_limit}),
        order_(std::min<Index>(
            round_up(static_cast<Index>(std::cbrt(0.02 * ws_.costs().gemm)), 384), 6144)) {}

  Ceilings ceilings() {
    Ceilings found{gemm_rate(ElementType::float32), gemm_rate(ElementType::float64),
                   ws_.capabilities().exact_bytes() ? gemm_rate(ElementType::uint8) : 0};
    constexpr Index kCols = 1000;
    const Index rows = std::min(Index{512} << 20, ws_.memory_limit() / 2) / (8 * kCols);
    const double bytes = to_double(8 * rows * kCols);
    const Buffer large = ws_.zeros(ElementType::float64, rows, kCols);
    const Buffer sums = ws_.zeros(ElementType::float64, 3, kCols);
    found.bandwidth =
        bytes / seconds([&] { backend_.moments(large, sums.rows(2, 1), sums.rows(0, 2)); });
    if (!ws_.on_host()) {
      const Table host(rows, kCols);
      found.upload = bytes / seconds([&] { backend_.upload(host.view(), large); });
    }
    return found;
  }

  Rates rates() {
    const Ceilings found = ceilings();
    CostModel costs = ws_.costs();
    costs.gemm = found.gemm_float32;
    costs.float64_slowdown = found.gemm_float32 / found.gemm_float64;
    costs.bandwidth = found.bandwidth;
    costs.upload = found.upload;
    costs.thin = std::min(1.0, thin_rate(costs) / costs.gemm);
    costs.eigh = eigh_cost();
    if (!ws_.on_host()) costs.step_seconds = step_seconds();
    Rates rates = rates_of(costs);
    for (const ProductKind& kind : ws_.capabilities().products) {
      if (kind.operation == Operation::cross_product) rates[rate_name(kind)] = syrk_rate(kind);
      if (kind.operation != Operation::fused) continue;
      const double ceiling =
          kind.input == ElementType::uint8 ? found.gemm_bytes : costs.gemm_in(kind.accumulator);
      rates[rate_name(kind)] = std::min(ceiling, fused_rate(kind, costs));
    }
    return rates;
  }

 private:
  double seconds(const std::function<void()>& work) {
    using Clock = std::chrono::steady_clock;
    std::chrono::duration<double> best(HUGE_VAL);
    for (int turn = 0; turn < 4; ++turn) {
      backend_.synchronize();
      const auto start = Clock::now();
      work();
      backend_.synchronize();
      best = std::min<decltype(best)>(best, Clock::now() - start);
    }
    return best.count();
  }

  /// Terms that add `offset` and then multiply by `scale`.
  Buffer terms(ElementType type, Index cols, double offset, double scale) {
    Table table(Centered::kTerms, cols);
    std::fill_n(&table(Centered::kShift, 0), cols, -offset);
    std::fill_n(&table(Centered::kScale, 0), cols, scale);
    return upload(ws_, table.view(), type);
  }

  /// Entries from 0 to 200. A GPU multiplies zeros faster than data.
  Buffer random(ElementType type, Index rows, Index cols) {
    const Buffer entries = ws_.allocate(ElementType::float32, rows, cols);
    backend_.fill_random(Random(1), 100, entries);
    backend_.convert({entries, terms(ElementType::float32, cols, 100, 1)}, entries);
    if (type != ElementType::uint16) return ws_.copy(entries, type);
    Matrix host(type, rows, cols);  // no backend converts to this type
    copy_on_host(download(ws_, entries).view(), host.mutable_view());
    return upload(ws_, host, type);
  }

  double gemm_rate(ElementType type) {
    const bool bytes = type == ElementType::uint8;
    const Buffer a = random(type, order_, order_);
    const Buffer out = ws_.zeros(bytes ? ElementType::int32 : type, order_, order_);
    return 2 * std::pow(to_double(order_), 3) / seconds([&] {
             bytes ? backend_.byte_gemm(a, a, out) : backend_.gemm(1, a, a, out, false);
           });
  }

  double syrk_rate(const ProductKind& kind) {
    constexpr double kDeviation = 2000;
    const Buffer a =
        random(kind.takes_16_bits() ? ElementType::float32 : kind.input, 2 * order_, order_);
    const Buffer scaling = terms(ElementType::float64, order_, -100, kDeviation / 58);
    const Buffer out = ws_.allocate(kind.accumulator, order_, order_);
    const auto seed = kind.rounds_data() ? std::optional<std::uint64_t>(1) : std::nullopt;
    const double time = seconds([&] {
      backend_.zero(out);
      if (kind.takes_16_bits()) return backend_.rounded_syrk({a, scaling}, seed, out);
      kind.takes_bytes() ? backend_.byte_syrk(a, out) : backend_.syrk({a}, out);
    });
    const double m = to_double(order_);
    return 2 * m * m * m / time /
           (kind.takes_16_bits() ? fitted::rounded_efficiency(m, kDeviation) : 1);
  }

  /// The planner adds the time of reading the operand to that of the operations, so these rates are
  /// of what is left.
  static double rate_beside_reading(double operations, double time, double reading) {
    return operations / std::max(time - reading, time / 3);
  }

  [[nodiscard]] Index block() const { return std::max<Index>(8, ws_.costs().least_block); }

  double thin_rate(const CostModel& costs) {
    const Index m = 2 * order_;
    const Buffer c = random(ElementType::float32, m, m);
    const Buffer vectors = random(ElementType::float32, block(), m);
    const Buffer out = ws_.zeros(ElementType::float32, block(), m);
    const bool is_full = backend_.mirror(c);
    const double time = seconds([&] {
      is_full ? backend_.gemm(1, vectors, c, out, false) : backend_.symm(vectors, c, out);
    });
    return rate_beside_reading(to_double(2 * m * m * block()), time,
                               to_double(2 * m * m) / costs.bandwidth);
  }

  double fused_rate(const ProductKind& kind, const CostModel& costs) {
    const Buffer a = random(kind.input, 2 * order_, order_);
    const Buffer centering = terms(kind.accumulator, order_, -100, 1);
    const Buffer vectors = random(kind.accumulator, block(), order_);
    const Buffer out = ws_.zeros(kind.accumulator, block(), order_);
    const double entries = to_double(2 * order_ * order_);
    return rate_beside_reading(
        4 * entries * to_double(block()), seconds([&] {
          backend_.apply_scatter({a, centering}, vectors, out);
        }),
        kind.passes * entries * to_double(size_of(kind.input)) / costs.bandwidth);
  }

  /// The built-in model, with its lower terms scaled to a small order and its cubic one to a large.
  EighCost eigh_cost() {
    const auto time = [&](Index m) {
      const Buffer c = random(ElementType::float64, m, m);
      const Buffer pairs = ws_.allocate(ElementType::float64, m + 1, m);
      return seconds([&] { backend_.eigh(c, pairs.rows(m, 1), pairs.rows(0, m), HUGE_VAL); });
    };
    const Index small = 200;
    const Index large = ws_.on_host() ? 1000 : 4000;
    EighCost cost = ws_.costs().eigh;
    const double factor = time(small) / cost.seconds(small, small);
    cost = {factor * cost.linear, factor * cost.quadratic, 0, cost.vectors, cost.float32};
    const double whole = time(large);
    cost.cubic =
        std::max(whole - cost.seconds(large, large), whole / 8) / std::pow(to_double(large), 3);
    return cost;
  }

  /// A step of Lanczos makes about ten small products, and waits for one or two downloads.
  double step_seconds() {
    const Buffer vectors = random(ElementType::float32, block(), 1024);
    const Buffer overlaps = ws_.zeros(ElementType::float32, block(), block());
    return 2 * seconds([&] {
             for (int call = 0; call < 6; ++call)
               backend_.gemm(1, vectors, vectors.view().transposed(), overlaps, false);
             download(ws_, overlaps);
           });
  }

  BackendGuard guard_;
  Backend& backend_;
  Workspace ws_;
  Index order_;  // of a product of about 40 ms
};

}  // namespace

Ceilings measure_ceilings(const Context& context) { return Timings(context).ceilings(); }

Rates measure_rates(const Context& context) { return Timings(context).rates(); }

}  // namespace gpupca
