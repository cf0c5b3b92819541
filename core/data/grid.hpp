#pragma once

#include <optional>

#include "core/base/arithmetic.hpp"

namespace gpupca::detail {

/// The numbers origin + i * step, for every integer i. Counts, pixels over 255 and means of three
/// channels each lie on one, up to the rounding of their type.
struct Grid {
  double origin = 0;
  double step = 1;

  [[nodiscard]] double nearest(double value) const;
};

/// The grid of at most 2^16 points on which a sample of the entries lies, if there is one. That of
/// an integer type always has step 1. `host` is in the host's memory.
std::optional<Grid> guess_grid(MatrixView host);

}  // namespace gpupca::detail
