#pragma once

#include <string_view>

#include "gpupca/report.hpp"

namespace gpupca::io::detail {

/// Reads what report_json wrote. Throws FileError if it is damaged.
Report parse_report(std::string_view text);

}  // namespace gpupca::io::detail
