#pragma once

#include <cstdint>
#include <utility>

#include "cpu/rows.hpp"

namespace gpupca::detail::cpu {

/// The reduction keeps the diagonal blocks of this order whole, and else the lower triangle.
inline constexpr Index kEighBlock = 8;
/// The most vectors that are back-transformed at once.
inline constexpr Index kEighBatch = 24;
/// The numbers that a kernel's `work` holds for each row of the matrix.
inline constexpr Index kEighWork = 32;

/// The diagonals below the main one that the first of two stages leaves.
inline constexpr Index kEighBand = 32;
/// The entries that a set of kEighBlock reflectors of the second stage covers.
inline constexpr Index kEighSetLength = kEighBand + kEighBlock - 1;

/// The back-transformation from a tridiagonal matrix: the rows u of `chased`, then those of
/// `whole`, each applied as I - u u'.
struct Reflections {
  Index order;
  Rows<double> full;              ///< row k covers the first k entries
  Rows<double> chased = {};       ///< in sets of kEighBlock
  const Index* starts = nullptr;  ///< each set's first entry, which may be negative
};

/// The reflector of this step is I - u u'. The matrix still lacks the last step's -v w' - w v'.
struct Reflectors {
  double* u;
  double* v;
  double* w;
};

/// A tridiagonal matrix L D L' whose eigenvalues lie between 0 and 8.
struct FactoredTridiagonal {
  Index order;
  const double* diagonal;
  const double* off_diagonal;  ///< entry i joins rows i - 1 and i, and is 0 at both ends
  const double* squares;       ///< of `beside`, but not below 1e-36
  const double* pivots;        ///< D
  const double* coupled;       ///< the diagonal less D
};

/// The steps of the dense eigensolver. Rows are aligned, with two spare blocks at their end.
struct EighKernels {
  /// Finds the u that clears row k. Returns that row's diagonal entry and the one left of it.
  std::pair<double, double> (*reflect)(const double* row, Index k, const Reflectors& step);
  /// Updates one part's blocks of the first k rows, and gives their share of A u.
  void (*sweep)(Rows<double> a, Index k, int part, int parts, const Reflectors& step,
                double* product);
  /// w = A u - (u' A u / 2) u, from the parts' shares.
  void (*conclude)(Rows<double> products, Index k, const Reflectors& step);
  /// Eigenpairs from the `first` largest on; false if one is not accurate. Those of close values
  /// are not orthogonal.
  bool (*pairs)(const FactoredTridiagonal& t, Index first, double* values, Rows<double> vectors,
                double* work);
  /// Clears row k of a band and chases the bulge up and out. `out` gets each step's reflector.
  void (*chase)(Rows<double> band, Index k, Rows<double> out);
  /// Must come before back_transform, for every part.
  void (*prepare)(const Reflections& reflections, int part, int parts);
  void (*back_transform)(const Reflections& reflections, Rows<double> vectors, double* work);
};

/// Those for one of Highway's targets, such as HWY_AVX2.
EighKernels eigh_kernels(std::int64_t target);

}  // namespace gpupca::detail::cpu
