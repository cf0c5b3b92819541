// A set of row vectors is, to LAPACK, a column-major matrix of column vectors.
// Workspaces are sized here: a float32 workspace query rounds large sizes down.

#include <algorithm>
#include <vector>

#include "core/base/narrow.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/lapack.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr Index kLeastThreadedOrder = 300;  // below it, threads slow the SVD down

template <class T>
void householder(MutableView vectors, MutableView factor, bool keep_q) {
  const int length = narrow(vectors.cols);
  const int count = narrow(vectors.rows);
  const int stride = narrow(vectors.row_stride);
  const int work_size = narrow(vectors.rows * kLapackBlock);
  std::vector<T> work(work_size);
  // With its recursive panels, geqrt is up to twice as fast as geqrf on long vectors.
  const int block = std::min(count, count < 400 ? 32 : kLapackBlock);
  std::vector<T> triangles(work_size);
  int info = 0;
  Lapack<T>::geqrt(&length, &count, &block, vectors.at<T>(), &stride, triangles.data(), &block,
                   work.data(), &info);
  check(info, "geqrt");
  zero_rows(factor);
  for (Index i = 0; i < count; ++i) std::copy_n(vectors.at<T>(i), i + 1, factor.at<T>(i));
  if (!keep_q) return;
  std::vector<T> tau(count);
  for (Index i = 0; i < count; ++i) tau[i] = triangles[i * block + i % block];
  Lapack<T>::orgqr(&length, &count, &count, vectors.at<T>(), &stride, tau.data(), work.data(),
                   &work_size, &info);
  check(info, "orgqr");
}

}  // namespace

void CpuBackend::svd(MatrixView matrix, MutableView values, MutableView vectors) {
  const ScratchScope scope(meter_);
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
  const BlasThreads threads(m >= kLeastThreadedOrder ? threads_ : 1);
  dgesdd_("S", &order, &order, copy[0], &stride, values.at<double>(), vectors.at<double>(),
          &out_stride, right[0], &stride, work[0], &work_size, indices.data(), &info, 1);
  check(info, "gesdd");
}

void CpuBackend::qr(MutableView vectors, MutableView factor, bool keep_q) {
  const BlasThreads threads(vectors.rows > 32 ? threads_for_entries(vectors) : 1);
  with_real_type(vectors.type, [&]<class T>(T) { householder<T>(vectors, factor, keep_q); });
}

}  // namespace gpupca::detail::cpu
