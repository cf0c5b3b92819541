#include "gpupca/ceilings.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca {
namespace {

double best_rate(Backend& backend, double amount, const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best(HUGE_VAL);
  for (int turn = 0; turn < 4; ++turn) {
    backend.synchronize();
    const auto start = Clock::now();
    work();
    backend.synchronize();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  return amount / best.count();
}

double product_rate(Workspace& ws, ElementType type) {
  const Index order = round_up(static_cast<Index>(std::cbrt(0.02 * ws.costs().gemm)), 384);
  const bool bytes = type == ElementType::uint8;
  const Buffer a = ws.zeros(type, order, order);
  const Buffer out = ws.zeros(bytes ? ElementType::int32 : type, order, order);
  Backend& backend = ws.backend();
  return best_rate(backend, 2 * std::pow(to_double(order), 3), [&] {
    bytes ? backend.byte_gemm(a, a, out) : backend.gemm(1, a, a, out, true);
  });
}

}  // namespace

Ceilings measure_ceilings(const Context& context) {
  const bool cuda = context.options().backend == BackendKind::cuda;
  const BackendGuard guard(context, cuda ? BackendKind::cuda : BackendKind::cpu);
  Backend& backend = guard.backend();
  Workspace ws(backend, context.options());
  Ceilings found{product_rate(ws, ElementType::float32), product_rate(ws, ElementType::float64),
                 ws.capabilities().exact_bytes() ? product_rate(ws, ElementType::uint8) : 0};

  constexpr Index kCols = 1000;
  const Index rows = std::min(Index{512} << 20, ws.memory_limit() / 2) / (8 * kCols);
  const double bytes = to_double(8 * rows * kCols);
  const Buffer large = ws.zeros(ElementType::float64, rows, kCols);
  const Buffer sums = ws.zeros(ElementType::float64, 3, kCols);
  found.bandwidth =
      best_rate(backend, bytes, [&] { backend.moments(large, sums.rows(2, 1), sums.rows(0, 2)); });
  if (cuda) {
    const Table host(rows, kCols);
    found.upload = best_rate(backend, bytes, [&] { backend.upload(host.view(), large); });
  }
  return found;
}

}  // namespace gpupca
