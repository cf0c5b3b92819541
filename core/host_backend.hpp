#pragma once

#include <memory>

#include "core/backend.hpp"

namespace gpupca {

/// The CPU backend, defined in cpu/. 0 threads takes OpenMP's current number.
std::unique_ptr<Backend> make_host_backend(int threads);

}  // namespace gpupca
