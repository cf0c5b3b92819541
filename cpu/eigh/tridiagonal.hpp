#pragma once

#include <atomic>
#include <vector>

#include "cpu/scratch.hpp"

namespace gpupca::detail::cpu {

/// A symmetric matrix. off_diagonal[i] joins rows i - 1 and i, and is 0 at both ends.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> off_diagonal;
};

/// Which of the largest eigenpairs to find.
struct WantedPairs {
  Index count;
  double enough;  ///< as for Backend::eigh
};

/// Returns the values, descending. `vectors` has a row more than is wanted, or one for each of t's.
std::vector<double> solve_tridiagonal(const EighKernels& kernels, int threads, Tridiagonal t,
                                      WantedPairs wanted, MutableView vectors);

/// Calls body(first, rows, work) for as many vectors at a time as suit kernels of type T, from the
/// last.
template <class T, class Body>
void for_each_batch(int parts, MutableView vectors, const Body& body) {
  const Index step = vectors.rows >= 4 * kEighBatch<T> * parts ? kEighBatch<T> : 2 * kEighBlock<T>;
  std::atomic<Index> left = divide_up(vectors.rows, step);
  run_parts(parts, [&](int /*part*/) {
    const Scratch<T> work(1, kEighWork * 8 / sizeof(T) * (vectors.cols + kEighSetLength));
    for (Index first = 0; (first = --left * step) >= 0;) {
      body(first, vectors.row_range(first, std::min(step, vectors.rows - first)), work[0]);
    }
  });
}

}  // namespace gpupca::detail::cpu
