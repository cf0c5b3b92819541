#pragma once

#include <functional>

#include "core/pca/request.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// Runs `work` on the context's backend; `auto` takes the one estimated faster, and the CPU if the
/// GPU fails, unless other ranks depend on this one. Returns the report of `work` with the backend,
/// the reason for it and the times.
Report run_on_best_backend(const Context& context, const Request& request,
                           const std::function<Report(Workspace&)>& work,
                           const Collectives& ranks = Collectives());

/// The same for other work on these views, which takes about `seconds(job)` on a job's backend.
Report run_on_best_backend(const Context& context, std::initializer_list<MatrixView> views,
                           const std::function<double(const Workspace&)>& seconds,
                           const std::function<Report(Workspace&)>& work,
                           const Collectives& ranks = Collectives());

/// Why `auto` leaves a job of this many seconds on the CPU, or nothing if there is a GPU to use.
std::string obstacle_to_cuda(const Context& context, double cpu_seconds);

}  // namespace gpupca::detail
