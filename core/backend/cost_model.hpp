#pragma once

#include <algorithm>

#include "core/backend/backend.hpp"
#include "core/base/arithmetic.hpp"

namespace gpupca::detail {

/// For `count` of the pairs.
inline double eigh_seconds(const Rates& rates, Index order, Index count) {
  const double m = to_double(order);
  const double saved = rates.eigh_vectors * (1 - std::min(1.0, to_double(count) / m));
  return (1 - saved) * m * (rates.eigh_linear + m * (rates.eigh_quadratic + m * rates.eigh_cubic));
}

}  // namespace gpupca::detail
