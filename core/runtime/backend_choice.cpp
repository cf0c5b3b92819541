#include "core/runtime/backend_choice.hpp"

#include "core/backend/fitted.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/reason.hpp"

namespace gpupca::detail {
namespace {

struct Choice {
  BackendKind backend;
  BackendChoice why;
  std::string gpu_error = {};
};

/// Infinite if the work does not fit into the backend's memory.
double estimated_seconds(const Context& context, BackendKind kind, const Estimate& seconds) try {
  const BackendGuard guard(context, kind);
  return seconds(Workspace(guard.backend(), context.options()));
} catch (const MemoryError&) {
  return HUGE_VAL;
}

bool is_short(const Context& context, double cpu_seconds) {
  return cpu_seconds < fitted::kCudaStartSeconds && !BackendGuard::cuda_is_ready(context);
}

Choice choose(const Context& context, const Estimate& seconds) {
  const double on_cpu = estimated_seconds(context, BackendKind::cpu, seconds);
  if (is_short(context, on_cpu)) return {BackendKind::cpu, BackendChoice::short_job};
  if (const BackendStatus cuda = context.cuda_status(); !cuda.available)
    return {BackendKind::cpu, BackendChoice::no_gpu, cuda.detail};
  const bool faster = estimated_seconds(context, BackendKind::cuda, seconds) < on_cpu;
  return {faster ? BackendKind::cuda : BackendKind::cpu, BackendChoice::estimated_faster};
}

}  // namespace

bool may_use_gpu(const Context& context, double cpu_seconds) {
  return !is_short(context, cpu_seconds) && context.cuda_status().available;
}

Report run_on_best_backend(const Context& context, std::initializer_list<MatrixView> views,
                           const Estimate& seconds, const std::function<Report(Workspace&)>& work,
                           const Collectives& ranks) {
  const auto start = std::chrono::steady_clock::now();
  const auto run = [&](const Choice& choice) {
    const BackendGuard guard(context, choice.backend);
    Workspace ws(guard.backend(), context.options(), ranks);
    Report report = work(ws);
    report.backend = choice.backend;
    report.backend_choice = choice.why;
    report.gpu_error = choice.gpu_error;
    report.reason = describe_fit(report);
    report.stages = ws.timer().finish();
    report.peak_bytes = ws.peak_bytes();
    report.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return report;
  };
  if (const BackendKind required = BackendGuard::required_by(context, views);
      required != BackendKind::automatic) {
    const bool is_named = required == context.options().backend;
    return run({required, is_named ? BackendChoice::requested : BackendChoice::holds_the_data});
  }
  if (!ranks.is_alone()) return run(choose(context, seconds));
  Choice choice{BackendKind::cpu, BackendChoice::gpu_failed};
  try {
    const Choice best = choose(context, seconds);
    if (best.backend == BackendKind::cuda) return run(best);
    choice = best;
  } catch (const BackendError& error) {
    choice.gpu_error = error.what();
  } catch (const MemoryError& error) {
    choice.gpu_error = error.what();
  }
  return run(choice);
}

}  // namespace gpupca::detail
