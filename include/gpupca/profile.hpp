#pragma once

#include <map>
#include <string>

namespace gpupca {

/// How fast one backend is, by the names that measure_rates gives.
using Rates = std::map<std::string, double>;

/// Measured rates, by each backend's BackendStatus::detail, which for the CPU has its threads. The
/// planner takes them in place of its built-in ones. They choose the method, and so can change a
/// result's last digits, but never its accuracy.
using Profile = std::map<std::string, Rates>;

}  // namespace gpupca
