#pragma once

#include "tests/support/dense.hpp"

namespace gpupca::test {

/// From 0 to 3, starting with a 0.
inline std::vector<double> small_integers(Index count) {
  std::vector<double> weights(count);
  for (Index i = 0; i < count; ++i)
    weights[i] = static_cast<double>(i * i % 7 % 4 + (i % 5 == 1 ? 1 : 0));
  return weights;
}

/// Each row as often as its weight says.
inline Stored repeated_rows(MatrixView data, const std::vector<double>& weights) {
  std::vector<Index> rows;
  for (Index i = 0; i < data.rows; ++i)
    rows.insert(rows.end(), static_cast<std::size_t>(weights[i]), i);
  return {tabulate(std::ssize(rows), data.cols, [&](Index i, Index j) { return data(rows[i], j); }),
          data.type};
}

}  // namespace gpupca::test
