#pragma once

#include "cpu/cpu_backend.hpp"
#include "cpu/eigh/tridiagonal.hpp"

namespace gpupca::detail::cpu {

/// Reduces a large symmetric matrix in two stages: to a band, by matrix products, and that to a
/// tridiagonal matrix, in the cache. One stage would read the whole matrix for each of its rows.
template <class T>
class BandReduction {
 public:
  /// `a` is the lower triangle, in rows as ReductionKernels takes them. It is left holding
  /// reflectors.
  BandReduction(CpuBackend& backend, const ReductionKernels<T>& kernels, int threads,
                MutableView a);

  [[nodiscard]] Tridiagonal tridiagonal() const;
  [[nodiscard]] Reflections<T> reflections() const;

 private:
  [[nodiscard]] Rows<T> band() const;
  void keep_row(Index row);
  MatrixView reduce_panel(Index first);
  void reflect_both_sides(MatrixView reflectors, MutableView symmetric);
  void chase();

  CpuBackend& backend_;
  const ReductionKernels<T>& kernels_;
  int threads_;
  MutableView a_;
  Scratch<T> band_;
  std::vector<Index> starts_;  // as in Reflections
  Scratch<T> chased_;
};

}  // namespace gpupca::detail::cpu
