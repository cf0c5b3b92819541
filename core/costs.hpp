#pragma once

#include "core/arithmetic.hpp"
#include "core/backend.hpp"

namespace gpupca {

inline double eigh_seconds(const Rates& rates, Index order) {
  const double m = real(order);
  return m * (rates.eigh_linear + m * (rates.eigh_square + m * rates.eigh_cube));
}

}  // namespace gpupca
