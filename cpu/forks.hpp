#pragma once

namespace gpupca::detail::cpu {

/// Whether this is a forked child whose OpenMP runtime still waits for its parent's threads. Such a
/// process must work on one thread.
bool has_lost_its_threads();

}  // namespace gpupca::detail::cpu
