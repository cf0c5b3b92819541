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

/// Solves a matrix of type T.
template <class T>
class DenseSolver {
 public:
  DenseSolver(const EighKernels& kernels, int threads, MatrixView symmetric)
      : kernels_(kernels),
        reduction_(std::get<ReductionKernels<T>>(kernels.reductions)),
        parts_(symmetric.rows >= kLeastSharedOrder ? threads : 1),
        m_(symmetric.rows),
        width_(round_up(m_, kBlock) + 2 * kBlock),
        a_(m_, width_) {
    T largest = 0;
    for (Index i = 0; i < m_; ++i) largest = std::max(largest, std::abs(*symmetric.at<T>(i, i)));
    if (std::isnormal(largest)) unit_ = std::ldexp(T{1}, -std::ilogb(largest));
    run_parts(parts_, [&](int part) {
      for (Index block = part * kBlock; block < m_; block += parts_ * kBlock) {
        for (Index i = block; i < std::min(m_, block + kBlock); ++i) {
          const T* row = symmetric.at<T>(i);
          std::transform(row, row + i + 1, a_[i], [unit = unit_](T entry) { return entry * unit; });
          for (Index j = i + 1; j < block + 2 * kBlock; ++j)
            a_[i][j] = j < std::min(m_, block + kBlock) ? *symmetric.at<T>(j, i) * unit_ : 0;
        }
      }
    });
  }

  /// Both return the values, descending.
  std::vector<double> in_one_stage(double enough, MutableView vectors) && {
    return solve(reduce(), {m_, a_.rows()}, enough, vectors);
  }

  std::vector<double> in_two_stages(CpuBackend& backend, double enough, MutableView vectors) && {
    const BandReduction<T> reduced(backend, reduction_, parts_, a_.view());
    return solve(reduced.tridiagonal(), reduced.reflections(), enough, vectors);
  }

 private:
  static constexpr Index kBlock = kEighBlock<T>;

  [[nodiscard]] std::vector<double> solve(Tridiagonal t, const Reflections<T>& reflections,
                                          double enough, MutableView vectors) const {
    const Scratch<double> found(std::min(m_, vectors.rows + 1), m_);
    std::vector<double> values = solve_tridiagonal(kernels_, parts_, std::move(t),
                                                   {vectors.rows, enough * unit_}, found.view());
    for (double& value : values) value /= unit_;
    run_parts(parts_, [&](int part) { reduction_.prepare(reflections, part, parts_); });
    for_each_batch<T>(parts_, found.view().row_range(0, std::ssize(values)),
                      [&](Index first, MatrixView batch, T* work) {
                        reduction_.back_transform(reflections, rows_of<double>(batch),
                                                  rows_of<T>(vectors.row_range(first, batch.rows)),
                                                  work);
                      });
    return values;
  }

  /// Each thread keeps its rows in its own cache, and there is one barrier in each step. After it,
  /// every thread that works adds up the shares of all, so that only one works for each 80 rows,
  /// and one alone where the barriers of many would cost more than they save.
  Tridiagonal reduce() {
    const bool is_shared = to_double(m_) >= kLeastSharedOrder * std::cbrt(parts_ / 2.0);
    const int parts = is_shared ? static_cast<int>(std::clamp<Index>(m_ / 80, 1, parts_)) : 1;
    Tridiagonal t{std::vector<double>(m_), std::vector<double>(m_ + 1)};
    const Scratch<T> products(2 * parts, width_);
    const Scratch<T> own(3 * parts, width_);
    zero_rows(own.view());
    const auto barrier = [&] {
      if (parts == 1) return;
#pragma omp barrier
    };
    const auto run = [&](int thread, int threads) {
      Reflectors<T> step{own[3 * thread], own[3 * thread + 1], own[3 * thread + 2]};
      for (Index k = m_; k-- > 0; std::swap(step.u, step.v)) {
        const auto [diagonal, off_diagonal] = reduction_.reflect(a_[k], k, step);
        const auto shares = rows_of<T>(products.view().row_range(k % 2 * parts, parts));
        for (int part = thread; part < parts; part += threads)
          reduction_.sweep(a_.rows(), k, part, parts, step, shares[part]);
        barrier();
        reduction_.conclude(shares, k, step);
        if (k / kBlock % threads != thread) continue;
        std::copy_n(step.u, round_up(k + 1, kBlock), a_[k]);
        t.diagonal[k] = diagonal;
        t.off_diagonal[k] = off_diagonal;
      }
    };
    if (parts == 1) {
      run(0, 1);
      return t;
    }
#pragma omp parallel num_threads(parts_)
    if (omp_get_thread_num() < parts) {
      run(omp_get_thread_num(), std::min(parts, omp_get_num_threads()));
    } else {
      for (Index k = 0; k < m_; ++k) barrier();
    }
    return t;
  }

  const EighKernels& kernels_;
  const ReductionKernels<T>& reduction_;
  int parts_;
  Index m_;
  Index width_;
  T unit_ = 1;    // a power of two that brings the diagonal near 1, far from underflow
  Scratch<T> a_;  // the matrix times that, and then its reflectors
};

}  // namespace

Index CpuBackend::eigh(MatrixView symmetric, MutableView values, MutableView vectors,
                       double enough) {
  const ScratchScope scope(meter_);
  // A second stage doubles the back-transformation, so it pays later the more vectors are wanted.
  const double fraction =
      std::isfinite(enough) ? 0.4 : to_double(vectors.rows) / to_double(symmetric.rows);
  const double most_order = to_double(most_one_stage_order_) * (1 + 0.6 * fraction) *
                            std::sqrt(8 / to_double(size_of(symmetric.type)));
  const std::vector<double> descending = with_real_type(symmetric.type, [&]<class T>(T) {
    DenseSolver<T> solver(kernels_.eigh, threads_, symmetric);
    return to_double(symmetric.rows) <= most_order
               ? std::move(solver).in_one_stage(enough, vectors)
               : std::move(solver).in_two_stages(*this, enough, vectors);
  });
  const Index count = std::ssize(descending);
  convert({row_major(descending.data(), 1, count)}, values.col_range(0, count));
  return count;
}

}  // namespace gpupca::detail::cpu
