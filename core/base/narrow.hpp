#pragma once

#include <limits>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail {

/// A size for a routine that takes 32-bit ones.
inline int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) {
    throw InputError(text("a size of ", size, " is beyond the 32-bit limit of BLAS and LAPACK"));
  }
  return static_cast<int>(size);
}

}  // namespace gpupca::detail
