#pragma once

#include <functional>

#include "core/job.hpp"
#include "core/request.hpp"

namespace gpupca {

/// Runs `work` on the context's backend; `auto` takes the one estimated faster, and the CPU if the
/// GPU fails. Returns the report of `work` with the backend, the reason for it and the times.
Report run_on_best_backend(const Context& context, const Request& request,
                           const std::function<Report(Job&)>& work);

}  // namespace gpupca
