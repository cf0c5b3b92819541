#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "gpupca/report.hpp"

namespace gpupca::io::detail {

/// Reads what report_json wrote. Throws FileError if it is damaged.
Report parse_report(std::string_view text);

inline nlohmann::ordered_json gaps_json(const GapReport& gaps) {
  return {{"dropped_rows", gaps.dropped_rows},
          {"filled_cells", gaps.filled_cells},
          {"components", gaps.components},
          {"iterations", gaps.iterations},
          {"converged", gaps.converged}};
}

}  // namespace gpupca::io::detail
