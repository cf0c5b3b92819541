// The kernels find each pair by itself, from T + shift = L D L'. These factors fix even the small
// eigenvalues to a few eps of their own size, so two vectors overlap by about eps over the relative
// distance of their values (Dhillon and Parlett, 2004). Values that are too close go to LAPACK.

#include "cpu/eigh/tridiagonal.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "core/base/narrow.hpp"
#include "cpu/lapack.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr Index kLeastThreadedLapack = 600;
constexpr double kOrthogonalGap = 1e-4;

/// Of descending values of a matrix of norm 1. Bisection needs the absolute distance.
bool are_apart(std::span<const double> values) {
  const auto are_close = [](double a, double b) { return !(a - b >= 1e-10 * a + 1e-13); };
  return std::adjacent_find(values.begin(), values.end(), are_close) == values.end();
}

/// One more than the values that exceed the sum, lest rounding make the caller disagree.
Index count_to_keep(std::span<const double> values, WantedPairs wanted) {
  Index count = 0;
  for (double sum = 0; sum <= wanted.enough; sum += values[count++]) {
    if (count == std::ssize(values)) return wanted.count;
  }
  return std::min(wanted.count, count + 1);
}

/// T / norm + shift, with about the least shift that makes it positive definite.
class ShiftedFactors {
 public:
  ShiftedFactors(const Tridiagonal& t, double norm)
      : order_(std::ssize(t.diagonal)), norm_(norm), rows_(5, order_ + 1) {
    const auto [diagonal, off_diagonal, squares, pivots, coupled] =
        std::array{rows_[0], rows_[1], rows_[2], rows_[3], rows_[4]};
    for (Index i = 0; i <= order_; ++i) {
      off_diagonal[i] = t.off_diagonal[i] / norm;
      squares[i] = std::max(squared(off_diagonal[i]), 1e-36);
    }
    coupled[0] = 0;
    for (Index i = 0; i < order_;) {
      diagonal[i] = t.diagonal[i] / norm + shift_;
      pivots[i] = diagonal[i] - coupled[i];
      if (pivots[i] > shift_ / 2) {
        coupled[i + 1] = squared(off_diagonal[i + 1]) / pivots[i];
        ++i;
      } else {
        shift_ *= 4;
        i = 0;
      }
    }
  }

  [[nodiscard]] FactoredTridiagonal view() const {
    return {order_, rows_[0], rows_[1], rows_[2], rows_[3], rows_[4]};
  }
  /// The eigenvalue of T for one of these factors'.
  [[nodiscard]] double original(double value) const { return (value - shift_) * norm_; }

 private:
  Index order_;
  double norm_;
  double shift_ = 0x1p-50;
  Scratch<double> rows_;
};

/// Gram-Schmidt among neighbors. Returns false if there are too many.
bool separate_close_vectors(std::span<const double> values, MutableView vectors) {
  std::vector<Index> firsts(vectors.rows);
  Index pairs = 0;
  for (Index i = 1; i < vectors.rows; ++i) {
    for (firsts[i] = firsts[i - 1]; values[firsts[i]] > values[i] * (1 + kOrthogonalGap);)
      ++firsts[i];
    pairs += i - firsts[i];
  }
  if (pairs > 64 * vectors.cols) return false;
  const auto dot = [&](const double* a, const double* b) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (Index j = 0; j < vectors.cols; ++j) sum += a[j] * b[j];
    return sum;
  };
  for (Index i = 1; i < vectors.rows; ++i) {
    if (firsts[i] == i) continue;
    auto* vector = vectors.at<double>(i);
    for (Index before = firsts[i]; before < i; ++before) {
      const auto* other = vectors.at<double>(before);
      const double overlap = dot(vector, other);
      if (std::abs(overlap) < 1e-14) continue;
      for (Index j = 0; j < vectors.cols; ++j) vector[j] -= overlap * other[j];
    }
    const double scale = 1 / std::sqrt(dot(vector, vector));
    for (Index j = 0; j < vectors.cols; ++j) vector[j] *= scale;
  }
  return true;
}

std::optional<std::vector<double>> solve_by_kernels(const EighKernels& kernels, int threads,
                                                    const Tridiagonal& t, WantedPairs wanted,
                                                    MutableView vectors) {
  double norm = 0;
  for (Index i = 0; i < vectors.cols; ++i) {
    const double row =
        std::abs(t.diagonal[i]) + std::abs(t.off_diagonal[i]) + std::abs(t.off_diagonal[i + 1]);
    if (!std::isfinite(row)) return std::nullopt;
    norm = std::max(norm, row);
  }
  if (norm == 0) return std::nullopt;
  const ShiftedFactors factors(t, norm);
  std::vector<double> shifted(vectors.rows);
  std::vector<double> values;
  const Index step = std::isfinite(wanted.enough) ? 2 * kEighBlock<double> * threads : vectors.rows;
  // One pair more than is kept shows that the last has no twin.
  for (Index done = 0; done < std::min(vectors.rows, count_to_keep(values, wanted) + 1);) {
    const MutableView round = vectors.row_range(done, std::min(step, vectors.rows - done));
    std::atomic<bool> accurate = true;
    for_each_batch<double>(threads, round, [&](Index first, MutableView batch, double* work) {
      const Rows<double> rows = rows_of<double>(batch);
      const std::span<double> found = std::span(shifted).subspan(done + first, rows.count);
      if (accurate && !(kernels.pairs(factors.view(), done + first, found.data(), rows, work) &&
                        are_apart(found)))
        accurate = false;
    });
    if (!accurate) return std::nullopt;
    for (Index i = 0; i < round.rows; ++i) values.push_back(factors.original(shifted[done++]));
  }
  shifted.resize(values.size());
  values.resize(count_to_keep(values, wanted));
  if (!are_apart(shifted) ||
      !separate_close_vectors(shifted, vectors.row_range(0, std::ssize(values))))
    return std::nullopt;
  return values;
}

std::vector<double> solve_by_lapack(int threads, Tridiagonal t, WantedPairs wanted,
                                    MutableView vectors) {
  const Index m = vectors.cols;
  const Scratch<double> all(m, m);
  const int order = narrow(m);
  const int stride = narrow(all.rows().stride);
  const int work_size = narrow(m * m + 4 * m + 1);
  const int index_size = narrow(3 + 5 * m);
  const Scratch<double> work(1, work_size);
  std::vector<int> indices(index_size);
  int info = 0;
  const BlasThreads blas(m >= kLeastThreadedLapack ? threads : 1);
  dstedc_("I", &order, t.diagonal.data(), &t.off_diagonal[1], all[0], &stride, work[0], &work_size,
          indices.data(), &index_size, &info, 1);
  check(info, "stedc");
  std::vector<double> values(t.diagonal.rbegin(), t.diagonal.rend());
  values.resize(count_to_keep(values, wanted));
  for (Index i = 0; i < std::ssize(values); ++i)
    std::copy_n(all[m - 1 - i], m, vectors.at<double>(i));
  return values;
}

}  // namespace

std::vector<double> solve_tridiagonal(const EighKernels& kernels, int threads, Tridiagonal t,
                                      WantedPairs wanted, MutableView vectors) {
  if (auto values = solve_by_kernels(kernels, threads, t, wanted, vectors))
    return std::move(*values);
  return solve_by_lapack(threads, std::move(t), wanted, vectors);
}

}  // namespace gpupca::detail::cpu
