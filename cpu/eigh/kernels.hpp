#pragma once

#include <cstdint>
#include <tuple>
#include <utility>

#include "cpu/rows.hpp"

namespace gpupca::detail::cpu {

/// The reduction keeps the diagonal blocks of this order whole, and else the lower triangle.
template <class T>
inline constexpr Index kEighBlock = 64 / sizeof(T);
/// The most vectors that are back-transformed at once.
template <class T>
inline constexpr Index kEighBatch = 3 * kEighBlock<T>;
/// The doubles that a kernel's `work` holds for each row of the matrix.
inline constexpr Index kEighWork = 32;

/// The diagonals below the main one that the first of two stages leaves.
inline constexpr Index kEighBand = 32;
/// The reflectors of the second stage that are applied together, and the entries that they cover.
inline constexpr Index kEighSet = 8;
inline constexpr Index kEighSetLength = kEighBand + kEighSet - 1;

/// The back-transformation from a tridiagonal matrix: the rows u of `chased`, then those of
/// `full`, each applied as I - u u'.
template <class T>
struct Reflections {
  Index order;
  Rows<T> full;                   ///< row k covers the first k entries
  Rows<T> chased = {};            ///< in sets of kEighSet
  const Index* starts = nullptr;  ///< each set's first entry, which may be negative
};

/// The reflector of this step is I - u u'. The matrix still lacks the last step's -v w' - w v'.
template <class T>
struct Reflectors {
  T* u;
  T* v;
  T* w;
};

/// A tridiagonal matrix L D L' whose eigenvalues lie between 0 and 8.
struct FactoredTridiagonal {
  Index order;
  const double* diagonal;
  const double* off_diagonal;  ///< entry i joins rows i - 1 and i, and is 0 at both ends
  const double* squares;       ///< of `off_diagonal`, but not below 1e-36
  const double* pivots;        ///< D
  const double* coupled;       ///< the diagonal less D
};

/// The reduction of a matrix of type T to a tridiagonal one, and the way back. Rows are aligned,
/// with two spare blocks at their end.
template <class T>
struct ReductionKernels {
  /// Finds the u that clears row k. Returns that row's diagonal entry and the one left of it.
  std::pair<T, T> (*reflect)(const T* row, Index k, const Reflectors<T>& step);
  /// Updates one part's blocks of the first k rows, and gives their share of A u.
  void (*sweep)(Rows<T> a, Index k, int part, int parts, const Reflectors<T>& step, T* product);
  /// w = A u - (u' A u / 2) u, from the parts' shares.
  void (*conclude)(Rows<T> products, Index k, const Reflectors<T>& step);
  /// Clears row k of a band and chases the bulge up and out. `out` gets each step's reflector.
  void (*chase)(Rows<T> band, Index k, Rows<T> out);
  /// Must come before back_transform, for every part.
  void (*prepare)(const Reflections<T>& reflections, int part, int parts);
  void (*back_transform)(const Reflections<T>& reflections, Rows<const double> in, Rows<T> out,
                         T* work);
};

/// The steps of the dense eigensolver. The tridiagonal matrix is always solved in float64.
struct EighKernels {
  std::tuple<ReductionKernels<float>, ReductionKernels<double>> reductions;
  /// Eigenpairs from the `first` largest on; false if one is not accurate. Those of close values
  /// are not orthogonal.
  bool (*pairs)(const FactoredTridiagonal& t, Index first, double* values, Rows<double> vectors,
                double* work);
};

/// Those for one of Highway's targets, such as HWY_AVX2.
EighKernels eigh_kernels(std::int64_t target);

}  // namespace gpupca::detail::cpu
