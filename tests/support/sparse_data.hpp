#pragma once

#include <cmath>

#include "gpupca/sparse.hpp"
#include "tests/support/dense.hpp"

namespace gpupca::test {

/// The entries that are not 0.
inline SparseMatrix sparse_of(MatrixView dense, Compression compression = Compression::rows) {
  return {compression, result_type_of(dense.type), dense.rows, dense.cols,
          [&](const SparseMatrix::Add& add) {
            for (Index i = 0; i < dense.rows; ++i) {
              for (Index j = 0; j < dense.cols; ++j) {
                if (dense(i, j) != 0) add(i, j, dense(i, j));
              }
            }
          }};
}

/// Like counts of words: a few columns are common and most are rare. Row 1 and column 2 are empty.
inline Table word_counts(Index rows, Index cols, std::uint64_t seed) {
  const Table noise = gaussian(rows, cols, seed);
  const Table topics = gaussian(rows, 5, seed + 1);
  return tabulate(rows, cols, [&](Index i, Index j) {
    const double level =
        noise(i, j) + 0.7 * topics(i, j % 5) - 0.4 * std::log(1.0 + static_cast<double>(j));
    return i == 1 || j == 2 || level < 0 ? 0 : std::ceil(3 * level);
  });
}

}  // namespace gpupca::test
