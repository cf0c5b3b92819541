#pragma once

#include <cstdint>

#include "gpupca/view.hpp"

namespace gpupca::detail {

/// Puts a pair into an ascending list, of which the last then drops out. Device code calls it too.
constexpr void insert_sorted(double* keys, std::int32_t* indices, Index length, double key,
                             std::int32_t index) {
  Index place = length;
  for (; place > 0 &&
         (key < keys[place - 1] || (key == keys[place - 1] && index < indices[place - 1]));
       --place) {
    if (place == length) continue;
    keys[place] = keys[place - 1];
    indices[place] = indices[place - 1];
  }
  if (place == length) return;
  keys[place] = key;
  indices[place] = index;
}

}  // namespace gpupca::detail
