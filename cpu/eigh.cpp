// The dense eigensolver: reduce to a tridiagonal matrix, solve that, turn the vectors back. While
// the matrix stays in the caches, the kernels do each step several times as fast as LAPACK, which
// takes large matrices, and tridiagonal ones whose eigenvalues are crowded.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "core/narrow.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/lapack.hpp"
#include "cpu/scratch.hpp"

namespace gpupca::cpu {
namespace {

constexpr Index kMostKernelOrder = 1800;
constexpr Index kLeastSharedOrder = 160;
constexpr Index kLeastThreadedLapack = 600;
// Two vectors overlap by about eps over the distance of their values, as a share of the norm.
constexpr double kLeastGap = 1e-10;
constexpr double kOrthogonalGap = 3e-5;

class DenseSolver {
 public:
  DenseSolver(const EighKernels& kernels, int threads, MatrixView square, Index count)
      : kernels_(kernels),
        threads_(threads),
        parts_(square.rows >= kLeastSharedOrder ? threads : 1),
        m_(square.rows),
        count_(count),
        width_(round_up(m_, kEighBlock) + 2 * kEighBlock),
        a_(m_, width_),
        vectors_(std::min(m_, count + 1), m_),
        diagonal_(m_),
        beside_(m_ + 1),
        values_(m_) {
    with_real_type(square.type, [&]<class T>(T) {
      run_parts(parts_, [&](int part) {
        for (Index block = part * kEighBlock; block < m_; block += parts_ * kEighBlock) {
          for (Index i = block; i < std::min(m_, block + kEighBlock); ++i) {
            std::copy_n(square.at<T>(i), i + 1, a_[i]);
            for (Index j = i + 1; j < block + 2 * kEighBlock; ++j)
              a_[i][j] = j < std::min(m_, block + kEighBlock) ? *square.at<T>(j, i) : 0;
          }
        }
      });
    });
  }

  void solve() {
    const bool by_kernels = m_ <= kMostKernelOrder;
    by_kernels ? reduce() : reduce_by_lapack();
    if (!solve_tridiagonal()) solve_tridiagonal_by_lapack();
    by_kernels ? turn_back() : turn_back_by_lapack();
  }

  [[nodiscard]] MatrixView values() const { return row_major(values_.data(), 1, count_); }
  [[nodiscard]] MatrixView vectors() const { return vectors_.view().row_range(0, count_); }

 private:
  /// Each thread keeps its rows in its own cache, and all meet once in each step.
  void reduce() {
    const Scratch<double> products(2 * parts_, width_);
    const Scratch<double> own(3 * parts_, width_);
    zero_rows(own.view());
    const auto run = [&](int thread, int threads) {
      Reflectors step{own[3 * thread], own[3 * thread + 1], own[3 * thread + 2]};
      for (Index k = m_; k-- > 0; std::swap(step.u, step.v)) {
        const auto [diagonal, beside] = kernels_.reflect(a_[k], k, step);
        const auto shares = rows_of<double>(products.view().row_range(k % 2 * parts_, parts_));
        for (int part = thread; part < parts_; part += threads)
          kernels_.sweep(a_.rows(), k, part, parts_, step, shares[part]);
        if (parts_ > 1) {
#pragma omp barrier
        }
        kernels_.conclude(shares, k, step);
        if (k / kEighBlock % threads != thread) continue;
        std::copy_n(step.u, round_up(k + 1, kEighBlock), a_[k]);
        diagonal_[k] = diagonal;
        beside_[k] = beside;
      }
    };
    if (parts_ == 1) return run(0, 1);
#pragma omp parallel num_threads(parts_)
    run(omp_get_thread_num(), omp_get_num_threads());
  }

  /// Calls body(first, rows, work) for the first `count` vectors, a few at a time.
  template <class Body>
  void share_vectors(Index count, const Body& body) const {
    constexpr Index kAtOnce = 16;
    std::atomic<Index> next = 0;
    run_parts(parts_, [&](int /*part*/) {
      const Scratch<double> work(1, 24 * m_);
      for (Index first = 0; (first = next.fetch_add(kAtOnce)) < count;)
        body(first,
             rows_of<double>(vectors_.view().row_range(first, std::min(kAtOnce, count - first))),
             work[0]);
    });
  }

  bool solve_tridiagonal() {
    double norm = 0;
    for (Index i = 0; i < m_; ++i)
      norm =
          std::max(norm, std::abs(diagonal_[i]) + std::abs(beside_[i]) + std::abs(beside_[i + 1]));
    if (!(norm > 0)) return false;
    const Scratch<double> scaled(3, m_ + 1);
    for (Index i = 0; i <= m_; ++i) {
      scaled[0][i] = i < m_ ? diagonal_[i] / norm : 0;
      scaled[1][i] = beside_[i] / norm;
      scaled[2][i] = std::max(squared(scaled[1][i]), 1e-36);
    }
    const Index found = vectors_.view().rows;  // one more than is wanted, for its gap
    std::atomic<bool> accurate = true;
    share_vectors(found, [&](Index first, Rows<double> rows, double* work) {
      if (accurate && !kernels_.pairs({m_, scaled[0], scaled[1], scaled[2]}, first, &values_[first],
                                      rows, work))
        accurate = false;
    });
    if (!accurate || !separate_close_vectors(found)) return false;
    for (double& value : values_) value *= norm;
    return true;
  }

  /// Gram-Schmidt among neighbours. Returns false if there are too many, or they are too close.
  bool separate_close_vectors(Index found) {
    std::vector<Index> firsts(found);
    Index pairs = 0;
    for (Index i = 1; i < found; ++i) {
      if (!(values_[i - 1] - values_[i] >= kLeastGap)) return false;
      for (firsts[i] = firsts[i - 1]; values_[firsts[i]] - values_[i] > kOrthogonalGap;)
        ++firsts[i];
      pairs += i - firsts[i];
    }
    if (pairs > 64 * m_) return false;
    const auto dot = [&](const double* a, const double* b) {
      double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
      for (Index j = 0; j < m_; ++j) sum += a[j] * b[j];
      return sum;
    };
    for (Index i = 1; i < count_; ++i) {
      if (firsts[i] == i) continue;
      double* vector = vectors_[i];
      for (Index before = firsts[i]; before < i; ++before) {
        const double* other = vectors_[before];
        const double overlap = dot(vector, other);
        if (std::abs(overlap) < 1e-14) continue;
        for (Index j = 0; j < m_; ++j) vector[j] -= overlap * other[j];
      }
      const double scale = 1 / std::sqrt(dot(vector, vector));
      for (Index j = 0; j < m_; ++j) vector[j] *= scale;
    }
    return true;
  }

  void turn_back() {
    kernels_.prepare(a_.rows());
    share_vectors(count_, [&](Index /*first*/, Rows<double> rows, double* work) {
      kernels_.turn_back(a_.rows(), rows, work);
    });
  }

  // To LAPACK, the rows of a lower triangle are the columns of an upper one.
  void reduce_by_lapack() {
    const int order = narrow(m_);
    const int stride = narrow(a_.rows().stride);
    const int work_size = narrow(kLapackBlock * m_);
    std::vector<double> work(work_size);
    tau_.resize(m_);
    int info = 0;
    const BlasThreads threads(threads_);
    dsytrd_("U", &order, a_[0], &stride, diagonal_.data(), &beside_[1], tau_.data(), work.data(),
            &work_size, &info, 1);
    check(info, "sytrd");
  }

  void solve_tridiagonal_by_lapack() {
    const Scratch<double> all(m_, m_);
    const int order = narrow(m_);
    const int stride = narrow(all.rows().stride);
    const int work_size = narrow(m_ * m_ + 4 * m_ + 1);
    const int index_size = narrow(3 + 5 * m_);
    const Scratch<double> work(1, work_size);
    std::vector<int> indices(index_size);
    int info = 0;
    const BlasThreads threads(m_ >= kLeastThreadedLapack ? threads_ : 1);
    dstedc_("I", &order, diagonal_.data(), &beside_[1], all[0], &stride, work[0], &work_size,
            indices.data(), &index_size, &info, 1);
    check(info, "stedc");
    for (Index i = 0; i < count_; ++i) {
      values_[i] = diagonal_[m_ - 1 - i];
      std::copy_n(all[m_ - 1 - i], m_, vectors_[i]);
    }
  }

  void turn_back_by_lapack() {
    const int order = narrow(m_);
    const int count = narrow(count_);
    const int stride = narrow(a_.rows().stride);
    const int out_stride = narrow(vectors_.rows().stride);
    const int work_size = narrow(kLapackBlock * (m_ + 2 * Index{kLapackBlock}));
    std::vector<double> work(work_size);
    int info = 0;
    const BlasThreads threads(threads_);
    dormtr_("L", "U", "N", &order, &count, a_[0], &stride, tau_.data(), vectors_[0], &out_stride,
            work.data(), &work_size, &info, 1, 1, 1);
    check(info, "ormtr");
  }

  const EighKernels& kernels_;
  int threads_;
  int parts_;
  Index m_;
  Index count_;
  Index width_;
  Scratch<double> a_;  // the matrix, and then its reflectors
  Scratch<double> vectors_;
  std::vector<double> diagonal_, beside_, values_, tau_;
};

}  // namespace

void CpuBackend::eigh(MatrixView square, MutableView values, MutableView vectors) {
  DenseSolver solver(kernels_.eigh, threads_, square, vectors.rows);
  solver.solve();
  convert({solver.values()}, values);
  convert({solver.vectors()}, vectors);
}

}  // namespace gpupca::cpu
