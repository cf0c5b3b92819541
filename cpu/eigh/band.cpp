#include "cpu/eigh/band.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/cholesky.hpp"
#include "core/base/narrow.hpp"
#include "cpu/lapack.hpp"

namespace gpupca::detail::cpu {
namespace {

/// A row of the band has room for a bulge on its left, and for the rest of a diagonal block.
constexpr Index kBandStride = 3 * kEighBand;

/// Rows are cleared from the last, and each takes a step for every kEighBand entries before it. The
/// same step of kEighSet rows makes a set, and the back-transformation takes the first rows
/// first.
std::vector<Index> starts_of_sets(Index order) {
  std::vector<Index> starts;
  for (Index last = (order - 2) % kEighSet + 1; last < order; last += kEighSet) {
    for (Index end = last; end > 0; end -= kEighBand) starts.push_back(end - kEighSetLength);
  }
  return starts;
}

}  // namespace

template <class T>
BandReduction<T>::BandReduction(CpuBackend& backend, const ReductionKernels<T>& kernels,
                                int threads, MutableView a)
    : backend_(backend),
      kernels_(kernels),
      threads_(threads),
      a_(a),
      band_(1, (a.rows + 2 * kEighBand) * (kBandStride + 1)),
      starts_(starts_of_sets(a.rows)),
      chased_(std::ssize(starts_) * kEighSet, kEighSetLength + 1 + kEighBlock<T>) {
  zero_rows(band_.view());
  Index first = a.rows - kEighBand;
  for (; first > 0; first -= kEighBand)
    reflect_both_sides(reduce_panel(first), a.row_range(0, first).col_range(0, first));
  for (Index row = 0; row < first + kEighBand; ++row) keep_row(row);
  std::fill_n(reflections().full[0], kEighBlock<T>, 0);
  chase();
}

template <class T>
Rows<T> BandReduction<T>::band() const {
  // Rows and columns from -kEighBand on are there, and 0, so that every step is of full size.
  return {band_[0] + kEighBand * (kBandStride + 3), a_.rows, kBandStride};
}

template <class T>
Reflections<T> BandReduction<T>::reflections() const {
  return {a_.rows, rows_of<T>(a_.row_range(kEighBand - 1, a_.rows - kEighBand + 1)), chased_.rows(),
          starts_.data()};
}

template <class T>
Tridiagonal BandReduction<T>::tridiagonal() const {
  Tridiagonal t{std::vector<double>(a_.rows), std::vector<double>(a_.rows + 1)};
  for (Index i = 0; i < a_.rows; ++i) {
    t.diagonal[i] = band()[i][i];
    t.off_diagonal[i] = i > 0 ? band()[i][i - 1] : 0;
  }
  return t;
}

template <class T>
void BandReduction<T>::keep_row(Index row) {
  for (Index j = std::max<Index>(row - kEighBand, 0); j <= row; ++j) {
    band()[row][j] = *a_.at<T>(row, j);
    if (row - j < kEighBand) band()[j][row] = band()[row][j];
  }
}

/// Clears what kEighBand rows from `first` have left of the band, and returns their reflectors. To
/// LAPACK the rows are columns, and a reflector is I - tau v v' with v's last entry, 1, not stored.
template <class T>
MatrixView BandReduction<T>::reduce_panel(Index first) {
  const int length = narrow(first);
  const int height = kEighBand;
  const int stride = narrow(a_.row_stride);
  constexpr int kWorkSize = kEighBand * kLapackBlock;
  std::array<T, kWorkSize> work{};
  std::array<T, kEighBand> tau{};
  int info = 0;
  const BlasThreads one(1);
  Lapack<T>::geqlf(&length, &height, a_.at<T>(first), &stride, tau.data(), work.data(), &kWorkSize,
                   &info);
  check(info, "geqlf");
  for (Index row = first; row < first + kEighBand; ++row) keep_row(row);

  const Index count = std::min(first, kEighBand);
  const MutableView reflectors = a_.row_range(first + kEighBand - count, count).col_range(0, first);
  for (Index i = 0; i < count; ++i) {
    auto* u = reflectors.at<T>(i);
    const Index last = first - count + i;
    const T scale = std::sqrt(tau[i]);
    for (Index j = 0; j < last; ++j) u[j] *= scale;
    u[last] = scale;
    std::fill(u + last + 1, u + round_up(first + 1, kEighBlock<T>), 0);
  }
  return reflectors;
}

// The reflectors U, the last first, make I - U' T U with 1 / T = I + the part of U U' below the
// diagonal. With V = T' U and W = V A - (V A V') U / 2, they take A to A - U' W - W' U.
template <class T>
void BandReduction<T>::reflect_both_sides(MatrixView reflectors, MutableView symmetric) {
  const Index count = reflectors.rows;
  const Scratch<T> small(count, count);
  backend_.gemm(1, reflectors, reflectors.transposed(), small.view(), false);
  Table triangle(count, count);
  backend_.convert({small.view()}, triangle.mutable_view());
  for (Index i = 0; i < count; ++i) triangle(i, i) = 1;
  backend_.convert({lower_inverse(triangle).view()}, small.view());
  const Scratch<T> v(count, symmetric.rows);          // -V
  const Scratch<T> stack(3 * count, symmetric.rows);  // U, -W and U again
  const MutableView w = stack.view().row_range(count, count);
  backend_.gemm(-1, small.view().transposed(), reflectors, v.view(), false);
  backend_.symm(v.view(), symmetric, w);
  backend_.gemm(1, w, v.view().transposed(), small.view(), false);
  backend_.gemm(0.5, small.view(), reflectors, w, true);
  for (const Index first : {Index{0}, 2 * count})
    backend_.convert({reflectors}, stack.view().row_range(first, count));
  backend_.gemm_lower(stack.view().row_range(0, 2 * count),
                      stack.view().row_range(count, 2 * count), symmetric);
}

template <class T>
void BandReduction<T>::chase() {
  backend_.zero(chased_.view());
  Index set = std::ssize(starts_);
  for (Index last = a_.rows - 1; last > 0; last -= kEighSet) {
    const Index steps = divide_up(last, kEighBand);
    set -= steps;
    for (Index i = kEighSet, row = last; i-- > 0 && row > 0; --row) {
      kernels_.chase(band(), row,
                     {chased_[set * kEighSet + i] + i, steps, kEighSet * chased_.rows().stride});
    }
  }
}

template class BandReduction<float>;
template class BandReduction<double>;

}  // namespace gpupca::detail::cpu
