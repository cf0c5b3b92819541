// The dense eigensolver: reduce to a tridiagonal matrix, solve that, back-transform the vectors.

#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/cpu_backend.hpp"
#include "cpu/eigh/band.hpp"
#include "cpu/eigh/tridiagonal.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr Index kLeastSharedOrder = 160;

class DenseSolver {
 public:
  DenseSolver(const EighKernels& kernels, int threads, MatrixView symmetric)
      : kernels_(kernels),
        parts_(symmetric.rows >= kLeastSharedOrder ? threads : 1),
        m_(symmetric.rows),
        width_(round_up(m_, kEighBlock) + 2 * kEighBlock),
        a_(m_, width_) {
    with_real_type(symmetric.type, [&]<class T>(T) {
      run_parts(parts_, [&](int part) {
        for (Index block = part * kEighBlock; block < m_; block += parts_ * kEighBlock) {
          for (Index i = block; i < std::min(m_, block + kEighBlock); ++i) {
            std::copy_n(symmetric.at<T>(i), i + 1, a_[i]);
            for (Index j = i + 1; j < block + 2 * kEighBlock; ++j)
              a_[i][j] = j < std::min(m_, block + kEighBlock) ? *symmetric.at<T>(j, i) : 0;
          }
        }
      });
    });
  }

  /// Both as solve_tridiagonal.
  std::vector<double> in_one_stage(WantedPairs wanted, MutableView vectors) && {
    return solve(reduce(), {m_, a_.rows()}, wanted, vectors);
  }

  std::vector<double> in_two_stages(CpuBackend& backend, WantedPairs wanted,
                                    MutableView vectors) && {
    const BandReduction reduced(backend, kernels_, parts_, a_.view());
    return solve(reduced.tridiagonal(), reduced.reflections(), wanted, vectors);
  }

 private:
  [[nodiscard]] std::vector<double> solve(Tridiagonal t, const Reflections& reflections,
                                          WantedPairs wanted, MutableView vectors) const {
    std::vector<double> values = solve_tridiagonal(kernels_, parts_, std::move(t), wanted, vectors);
    run_parts(parts_, [&](int part) { kernels_.prepare(reflections, part, parts_); });
    for_each_batch(parts_, vectors.row_range(0, std::ssize(values)),
                   [&](Index /*first*/, Rows<double> rows, double* work) {
                     kernels_.back_transform(reflections, rows, work);
                   });
    return values;
  }

  /// Each thread keeps its rows in its own cache, and there is one barrier in each step.
  Tridiagonal reduce() {
    Tridiagonal t{std::vector<double>(m_), std::vector<double>(m_ + 1)};
    const Scratch<double> products(2 * parts_, width_);
    const Scratch<double> own(3 * parts_, width_);
    zero_rows(own.view());
    const auto run = [&](int thread, int threads) {
      Reflectors step{own[3 * thread], own[3 * thread + 1], own[3 * thread + 2]};
      for (Index k = m_; k-- > 0; std::swap(step.u, step.v)) {
        const auto [diagonal, off_diagonal] = kernels_.reflect(a_[k], k, step);
        const auto shares = rows_of<double>(products.view().row_range(k % 2 * parts_, parts_));
        for (int part = thread; part < parts_; part += threads)
          kernels_.sweep(a_.rows(), k, part, parts_, step, shares[part]);
        if (parts_ > 1) {
#pragma omp barrier
        }
        kernels_.conclude(shares, k, step);
        if (k / kEighBlock % threads != thread) continue;
        std::copy_n(step.u, round_up(k + 1, kEighBlock), a_[k]);
        t.diagonal[k] = diagonal;
        t.off_diagonal[k] = off_diagonal;
      }
    };
    if (parts_ == 1) {
      run(0, 1);
    } else {
#pragma omp parallel num_threads(parts_)
      run(omp_get_thread_num(), omp_get_num_threads());
    }
    return t;
  }

  const EighKernels& kernels_;
  int parts_;
  Index m_;
  Index width_;
  Scratch<double> a_;  // the matrix, and then its reflectors
};

}  // namespace

Index CpuBackend::eigh(MatrixView symmetric, MutableView values, MutableView vectors,
                       double enough) {
  const ScratchScope scope(meter_);
  const Scratch<double> found(std::min(symmetric.rows, vectors.rows + 1), symmetric.rows);
  DenseSolver solver(kernels_.eigh, threads_, symmetric);
  const WantedPairs wanted{vectors.rows, enough};
  // A second stage doubles the back-transformation, so it pays later the more vectors are wanted.
  const double fraction =
      std::isfinite(enough) ? 0.4 : to_double(vectors.rows) / to_double(symmetric.rows);
  const std::vector<double> descending =
      to_double(symmetric.rows) <= to_double(most_one_stage_order_) * (1 + 0.6 * fraction)
          ? std::move(solver).in_one_stage(wanted, found.view())
          : std::move(solver).in_two_stages(*this, wanted, found.view());
  const Index count = std::ssize(descending);
  convert({row_major(descending.data(), 1, count)}, values.col_range(0, count));
  convert({found.view().row_range(0, count)}, vectors.row_range(0, count));
  return count;
}

}  // namespace gpupca::detail::cpu
