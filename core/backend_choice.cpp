#include "core/backend_choice.hpp"

#include <chrono>
#include <limits>

#include "core/lease.hpp"
#include "core/loading.hpp"
#include "core/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

/// Loading CUDA's libraries and creating a context and handles.
constexpr double kCudaStartSeconds = 1;

struct Choice {
  BackendKind backend;
  std::string reason;
};

/// The transfer included; infinite if the job does not fit.
double estimated_seconds(const Context& context, BackendKind kind, const Request& request) {
  const Lease lease(context, kind);
  const Job job(lease.backend(), context.options());
  try {
    return forecast(job, request).route.seconds;
  } catch (const MemoryError&) {
    return std::numeric_limits<double>::infinity();
  }
}

Choice choose(const Context& context, const Request& request) {
  const double on_cpu = estimated_seconds(context, BackendKind::cpu, request);
  if (on_cpu < kCudaStartSeconds && !Lease::cuda_is_open(context)) {
    return {BackendKind::cpu, "since the job is shorter than a GPU's start-up"};
  }
  const BackendStatus cuda = context.cuda_status();
  if (!cuda.available) return {BackendKind::cpu, "since there is no GPU to use: " + cuda.detail};
  const bool faster = estimated_seconds(context, BackendKind::cuda, request) < on_cpu;
  return {faster ? BackendKind::cuda : BackendKind::cpu, "as the faster by estimate"};
}

Report run_on(const Context& context, const Choice& choice,
              const std::function<Report(Job&)>& work) {
  const Lease lease(context, choice.backend);
  Job job(lease.backend(), context.options());
  Report report = work(job);
  report.backend = choice.backend;
  report.reason = text(name_of(choice.backend), " ", choice.reason, "; ", report.reason);
  report.stages = job.finish_stages();
  report.peak_bytes = job.peak_bytes();
  return report;
}

Report run_with_fallback(const Context& context, const Request& request,
                         const std::function<Report(Job&)>& work) {
  const BackendKind required = Lease::required_by(context, {request.data, request.output});
  if (required != BackendKind::automatic) {
    const bool asked = required == context.options().backend;
    return run_on(context, {required, asked ? "as asked" : "where the data is"}, work);
  }
  Choice choice{BackendKind::cpu, "since the GPU failed: "};
  try {
    const Choice best = choose(context, request);
    if (best.backend == BackendKind::cuda) return run_on(context, best, work);
    choice = best;
  } catch (const BackendError& error) {
    choice.reason += error.what();
  } catch (const MemoryError& error) {
    choice.reason += error.what();
  }
  return run_on(context, choice, work);
}

}  // namespace

Report run_on_best_backend(const Context& context, const Request& request,
                           const std::function<Report(Job&)>& work) {
  const auto start = std::chrono::steady_clock::now();
  Report report = run_with_fallback(context, request, work);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace gpupca
