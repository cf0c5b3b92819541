#include "core/runtime/backend_choice.hpp"

#include <chrono>
#include <limits>

#include "core/base/text.hpp"
#include "core/pca/loading.hpp"
#include "core/runtime/backend_guard.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

/// Loading CUDA's libraries and creating a context and handles.
constexpr double kCudaStartSeconds = 1;

using Estimate = std::function<double(const Workspace&)>;

struct Choice {
  BackendKind backend;
  std::string reason;
};

/// The transfer included; infinite if the job does not fit.
double estimated_seconds(const Context& context, BackendKind kind, const Estimate& seconds) {
  const BackendGuard guard(context, kind);
  const Workspace ws(guard.backend(), context.options());
  try {
    return seconds(ws);
  } catch (const MemoryError&) {
    return std::numeric_limits<double>::infinity();
  }
}

Choice choose(const Context& context, const Estimate& seconds) {
  const double on_cpu = estimated_seconds(context, BackendKind::cpu, seconds);
  if (std::string obstacle = obstacle_to_cuda(context, on_cpu); !obstacle.empty())
    return {BackendKind::cpu, std::move(obstacle)};
  const bool faster = estimated_seconds(context, BackendKind::cuda, seconds) < on_cpu;
  return {faster ? BackendKind::cuda : BackendKind::cpu, "as the faster by estimate"};
}

Report run_on(const Context& context, const Choice& choice,
              const std::function<Report(Workspace&)>& work, const Collectives& ranks) {
  const BackendGuard guard(context, choice.backend);
  Workspace ws(guard.backend(), context.options(), ranks);
  Report report = work(ws);
  report.backend = choice.backend;
  report.reason = text(name_of(choice.backend), " ", choice.reason, "; ", report.reason);
  report.stages = ws.timer().finish();
  report.peak_bytes = ws.peak_bytes();
  return report;
}

Report run_with_fallback(const Context& context, std::initializer_list<MatrixView> views,
                         const Estimate& seconds, const std::function<Report(Workspace&)>& work,
                         const Collectives& ranks) {
  const BackendKind required = BackendGuard::required_by(context, views);
  if (required != BackendKind::automatic) {
    const bool asked = required == context.options().backend;
    return run_on(context, {required, asked ? "as asked" : "where the data is"}, work, ranks);
  }
  if (!ranks.is_alone()) return run_on(context, choose(context, seconds), work, ranks);
  Choice choice{BackendKind::cpu, "since the GPU failed: "};
  try {
    const Choice best = choose(context, seconds);
    if (best.backend == BackendKind::cuda) return run_on(context, best, work, ranks);
    choice = best;
  } catch (const BackendError& error) {
    choice.reason += error.what();
  } catch (const MemoryError& error) {
    choice.reason += error.what();
  }
  return run_on(context, choice, work, ranks);
}

}  // namespace

std::string obstacle_to_cuda(const Context& context, double cpu_seconds) {
  if (cpu_seconds < kCudaStartSeconds && !BackendGuard::cuda_is_open(context))
    return "since the job is shorter than a GPU's start-up";
  const BackendStatus cuda = context.cuda_status();
  return cuda.available ? "" : "since there is no GPU to use: " + cuda.detail;
}

Report run_on_best_backend(const Context& context, const Request& request,
                           const std::function<Report(Workspace&)>& work,
                           const Collectives& ranks) {
  const auto seconds = [&](const Workspace& ws) {
    return ws.on_host() && request.is_tiny() ? 0 : forecast(ws, request, ranks.size()).plan.seconds;
  };
  return run_on_best_backend(context, {request.data.own(), request.output}, seconds, work, ranks);
}

Report run_on_best_backend(const Context& context, std::initializer_list<MatrixView> views,
                           const Estimate& seconds, const std::function<Report(Workspace&)>& work,
                           const Collectives& ranks) {
  const auto start = std::chrono::steady_clock::now();
  Report report = run_with_fallback(context, views, seconds, work, ranks);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace gpupca::detail
