#pragma once

#include "core/arithmetic.hpp"
#include "core/backend.hpp"

namespace gpupca {

inline double eigh_seconds(const Rates& rates, Index order) {
  return squared(real(order)) * (rates.eigh_square + rates.eigh_cube * real(order));
}

}  // namespace gpupca
