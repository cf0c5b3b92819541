// The dense eigensolver: reduce to a tridiagonal matrix, solve that, turn the vectors back. While
// the matrix stays in the caches, the kernels reduce it several times as fast as LAPACK.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/narrow.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/lapack.hpp"
#include "cpu/tridiagonal.hpp"

namespace gpupca::cpu {
namespace {

constexpr Index kMostKernelOrder = 1800;
constexpr Index kLeastSharedOrder = 160;

class DenseSolver {
 public:
  DenseSolver(const EighKernels& kernels, int threads, MatrixView square)
      : kernels_(kernels),
        parts_(square.rows >= kLeastSharedOrder ? threads : 1),
        m_(square.rows),
        width_(round_up(m_, kEighBlock) + 2 * kEighBlock),
        a_(m_, width_),
        t_{std::vector<double>(m_), std::vector<double>(m_ + 1)} {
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

  /// As solve_tridiagonal.
  std::vector<double> solve(WantedPairs wanted, MutableView vectors) && {
    m_ <= kMostKernelOrder ? reduce() : reduce_by_lapack();
    std::vector<double> values =
        solve_tridiagonal(kernels_, parts_, std::move(t_), wanted, vectors);
    run_parts(parts_, [&](int part) { kernels_.prepare(a_.rows(), part, parts_); });
    share_vectors(parts_, vectors.row_range(0, std::ssize(values)),
                  [&](Index /*first*/, Rows<double> rows, double* work) {
                    kernels_.turn_back(a_.rows(), rows, work);
                  });
    return values;
  }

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
        t_.diagonal[k] = diagonal;
        t_.beside[k] = beside;
      }
    };
    if (parts_ == 1) return run(0, 1);
#pragma omp parallel num_threads(parts_)
    run(omp_get_thread_num(), omp_get_num_threads());
  }

  // To LAPACK, the rows of a lower triangle are the columns of an upper one.
  void reduce_by_lapack() {
    const int order = narrow(m_);
    const int stride = narrow(a_.rows().stride);
    const int work_size = narrow(kLapackBlock * m_);
    std::vector<double> work(work_size);
    std::vector<double> tau(m_);
    int info = 0;
    const BlasThreads threads(parts_);
    dsytrd_("U", &order, a_[0], &stride, t_.diagonal.data(), &t_.beside[1], &tau[1], work.data(),
            &work_size, &info, 1);
    check(info, "sytrd");
    // Its reflectors are I - tau v v', and their last entry, 1, is not stored.
    for (Index k = 0; k < m_; ++k) {
      if (k > 0) a_[k][k - 1] = 1;
      const double scale = std::sqrt(tau[k]);
      for (Index j = 0; j < round_up(k + 1, kEighBlock); ++j)
        a_[k][j] = j < k ? scale * a_[k][j] : 0;
    }
  }

  const EighKernels& kernels_;
  int parts_;
  Index m_;
  Index width_;
  Scratch<double> a_;  // the matrix, and then its reflectors
  Tridiagonal t_;
};

}  // namespace

Index CpuBackend::eigh(MatrixView square, MutableView values, MutableView vectors, double enough) {
  const Scratch<double> found(std::min(square.rows, vectors.rows + 1), square.rows);
  const std::vector<double> falling =
      DenseSolver(kernels_.eigh, threads_, square).solve({vectors.rows, enough}, found.view());
  const Index count = std::ssize(falling);
  convert({row_major(falling.data(), 1, count)}, values.col_range(0, count));
  convert({found.view().row_range(0, count)}, vectors.row_range(0, count));
  return count;
}

}  // namespace gpupca::cpu
