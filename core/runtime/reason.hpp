#pragma once

#include "core/base/detail.hpp"
#include "gpupca/report.hpp"

namespace gpupca::detail {

/// The report's backend, and why it was chosen.
std::string describe_backend(const Report& report);
/// Report::reason of a fit: the backend, and then each attempt and why it was left.
std::string describe_fit(const Report& report);

}  // namespace gpupca::detail
