#pragma once

#include <functional>
#include <memory>

#include "core/backend/backend.hpp"

namespace gpupca::detail {

/// The CPU backend, defined in cpu/. 0 threads takes OpenMP's current number.
std::unique_ptr<Backend> make_host_backend(int threads);

/// The threads that ContextOptions::threads stands for.
int host_threads(int threads);

/// Calls task(0) to task(count - 1), in any order, on that many threads.
void run_tasks(int threads, Index count, const std::function<void(Index)>& task);

}  // namespace gpupca::detail
