#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tests/support/dense.hpp"

namespace gpupca::test {

/// Named data sets of one shape on which sums in parts go wrong: offsets, drift, low rank, and
/// spectra too wide for a squared matrix.
std::vector<std::pair<std::string, Stored>> hard_data(Index rows, Index cols);

}  // namespace gpupca::test
