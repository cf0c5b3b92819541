#pragma once

#include "core/runtime/workspace.hpp"

namespace gpupca::detail {

/// About how long some work takes in a workspace, with its transfers. It may throw MemoryError.
using Estimate = std::function<double(const Workspace&)>;

/// Runs `work`, whose arguments are `views`, on the context's backend. `auto` takes the backend
/// with the lower estimate, and starts again on the CPU if the GPU fails, unless other ranks depend
/// on this one. Returns the work's report, with the backend, the times and the reason filled in.
Report run_on_best_backend(const Context& context, std::initializer_list<MatrixView> views,
                           const Estimate& seconds, const std::function<Report(Workspace&)>& work,
                           const Collectives& ranks = Collectives());

/// Whether `auto` considers a GPU for work that takes this long on the CPU, and finds one.
bool may_use_gpu(const Context& context, double cpu_seconds);

}  // namespace gpupca::detail
