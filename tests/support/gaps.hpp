#pragma once

#include <cmath>

#include "tests/support/dense.hpp"

namespace gpupca::test {

/// The data with about a sixth of its cells NaN, in all rows but every `spared`-th.
inline Table with_gaps(const Table& data, Index spared = 2) {
  const Table draws = gaussian(data.rows(), data.cols(), 77);
  return tabulate(data.rows(), data.cols(), [&](Index i, Index j) {
    return i % spared != 0 && draws(i, j) > 1 ? NAN : data(i, j);
  });
}

/// Rank 3, with unequal means, plus noise of this deviation. The signal's is about 1.
inline Table noisy_rank_3(Index rows, Index cols, double noise) {
  const Table signal = planted(rows, cols, {0.8, 0.5, 0.3}, 8);
  const Table errors = gaussian(rows, cols, 9);
  return tabulate(rows, cols, [&](Index i, Index j) {
    return std::sqrt(rows * cols) * signal(i, j) + static_cast<double>(j % 5) +
           noise * errors(i, j);
  });
}

}  // namespace gpupca::test
