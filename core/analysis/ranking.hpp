#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/base/detail.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail {

/// The places of the `count` largest magnitudes, largest first, and ties in their order.
inline std::vector<Index> largest_magnitudes(std::span<const double> values, Index count) {
  const auto precedes = [&](Index a, Index b) { return std::abs(values[a]) > std::abs(values[b]); };
  std::vector<Index> kept;
  for (Index j = 0; j < std::ssize(values) && count > 0; ++j) {
    if (std::ssize(kept) == count) {
      if (!precedes(j, kept.back())) continue;
      kept.pop_back();
    }
    kept.insert(std::upper_bound(kept.begin(), kept.end(), j, precedes), j);
  }
  return kept;
}

}  // namespace gpupca::detail
