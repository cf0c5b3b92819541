// A set of row vectors is, to LAPACK, a column-major matrix of column vectors.
// Workspaces are sized here: a float32 workspace query rounds large sizes down.

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/narrow.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/lapack.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::cpu {
namespace {

constexpr Index kLapackBlock = 64;
constexpr Index kMostSmallOrder = 128;
constexpr Index kLeastThreadedOrder = 600;  // below it, threads slow LAPACK down

void check(int info, const char* routine) {
  if (info != 0) throw BackendError(text("LAPACK's ", routine, " failed with info = ", info));
}

/// syevd in its three steps, so that only the vectors wanted are transformed back.
template <class T>
void top_eigenpairs(MatrixView square, MutableView values, MutableView vectors) {
  const Index m = square.rows;
  const Scratch<T> reflectors(m, m);
  for (Index j = 0; j < m; ++j) {
    for (Index i = j; i < m; ++i) reflectors[j][i] = *square.at<T>(i, j);
  }
  const Scratch<T> all(m, m);
  const int order = narrow(m);
  const int stride = narrow(all.rows().stride);
  const int work_size = narrow(m * m + (kLapackBlock + 4) * (m + kLapackBlock) + 1);
  const int index_size = narrow(3 + 5 * m);
  const Scratch<T> work(1, work_size);
  std::vector<int> indices(index_size);
  std::vector<T> diagonal(m);
  std::vector<T> subdiagonal(m);
  std::vector<T> tau(m);
  int info = 0;

  Lapack<T>::sytrd("L", &order, reflectors[0], &stride, diagonal.data(), subdiagonal.data(),
                   tau.data(), work[0], &work_size, &info, 1);
  check(info, "sytrd");
  Lapack<T>::stedc("I", &order, diagonal.data(), subdiagonal.data(), all[0], &stride, work[0],
                   &work_size, indices.data(), &index_size, &info, 1);
  check(info, "stedc");
  for (Index i = 0; i < vectors.rows; ++i) {
    *values.at<T>(0, i) = diagonal[m - 1 - i];
    std::copy_n(all[m - 1 - i], m, vectors.at<T>(i));
  }
  const int count = narrow(vectors.rows);
  const int out_stride = narrow(vectors.row_stride);
  Lapack<T>::ormtr("L", "L", "N", &order, &count, reflectors[0], &stride, tau.data(),
                   vectors.at<T>(), &out_stride, work[0], &work_size, &info, 1, 1, 1);
  check(info, "ormtr");
}

template <class T>
bool small_eigenpairs(const Kernels& kernels, MatrixView square, MutableView values,
                      MutableView vectors) {
  const Index m = square.rows;
  const Scratch<double> memory(2 * m + 3, round_up(m + 1, 8));
  const auto part = [&](Index first, Index count) {
    return rows_of<double>(memory.view().row_range(first, count));
  };
  const Rows<double> a = part(0, m);
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j <= i; ++j) a[i][j] = a[j][i] = *square.at<T>(i, j);
    std::fill(a[i] + m, a[i] + memory.view().cols, 0.0);
  }
  if (!kernels.small_eigh(a, part(m, m), part(2 * m, 3))) return false;
  const double* found = memory[2 * m];
  std::vector<Index> order(m);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index i, Index j) { return found[i] > found[j]; });
  for (Index i = 0; i < vectors.rows; ++i) {
    *values.at<T>(0, i) = static_cast<T>(found[order[i]]);
    std::copy_n(memory[m + order[i]], m, vectors.at<T>(i));
  }
  return true;
}

template <class T>
void householder(MutableView vectors, MutableView factor, bool keep_q) {
  const int length = narrow(vectors.cols);
  const int count = narrow(vectors.rows);
  const int stride = narrow(vectors.row_stride);
  const int work_size = narrow(vectors.rows * kLapackBlock);
  std::vector<T> work(work_size);
  std::vector<T> tau(count);
  int info = 0;
  Lapack<T>::geqrf(&length, &count, vectors.at<T>(), &stride, tau.data(), work.data(), &work_size,
                   &info);
  check(info, "geqrf");
  zero_rows(factor);
  for (Index i = 0; i < count; ++i) std::copy_n(vectors.at<T>(i), i + 1, factor.at<T>(i));
  if (!keep_q) return;
  Lapack<T>::orgqr(&length, &count, &count, vectors.at<T>(), &stride, tau.data(), work.data(),
                   &work_size, &info);
  check(info, "orgqr");
}

}  // namespace

void CpuBackend::eigh(MatrixView square, MutableView values, MutableView vectors) {
  with_real_type(square.type, [&]<class T>(T) {
    if (square.rows <= kMostSmallOrder && small_eigenpairs<T>(kernels_, square, values, vectors))
      return;
    const BlasThreads threads(square.rows >= kLeastThreadedOrder ? threads_ : 1);
    top_eigenpairs<T>(square, values, vectors);
  });
}

void CpuBackend::svd(MatrixView matrix, MutableView values, MutableView vectors) {
  const Index m = matrix.rows;
  const Scratch<double> copy(m, m);
  convert({matrix.transposed()}, copy.view());
  const Scratch<double> right(m, m);
  const int order = narrow(m);
  const int stride = narrow(copy.rows().stride);
  const int out_stride = narrow(vectors.row_stride);
  const int work_size = narrow(3 * m * m + (2 * kLapackBlock + 7) * (m + kLapackBlock));
  const Scratch<double> work(1, work_size);
  std::vector<int> indices(8 * m);
  int info = 0;
  const BlasThreads threads(m >= kLeastThreadedOrder / 2 ? threads_ : 1);
  dgesdd_("S", &order, &order, copy[0], &stride, values.at<double>(), vectors.at<double>(),
          &out_stride, right[0], &stride, work[0], &work_size, indices.data(), &info, 1);
  check(info, "gesdd");
}

void CpuBackend::qr(MutableView vectors, MutableView factor, bool keep_q) {
  const BlasThreads threads(vectors.rows > 32 ? threads_for_entries(vectors) : 1);
  with_real_type(vectors.type, [&]<class T>(T) { householder<T>(vectors, factor, keep_q); });
}

}  // namespace gpupca::cpu
