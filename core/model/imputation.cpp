#include "core/model/imputation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/backend/host_backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/cholesky.hpp"
#include "core/base/host_memory.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {
namespace {

constexpr double kLeastNoise = 1e-12;  // of the largest eigenvalue; it keeps each system definite
constexpr Index kRowsPerTask = 32;

/// s / (l - s) for the noise s and each eigenvalue l above it that the model imputes with.
std::vector<double> ridge_terms(const ModelParts& model) {
  const Index rank = imputation_rank(model);
  const Index p = model.components.cols();
  const std::vector<double>& singular = model.singular_values;
  if (rank == 0 || singular[0] == 0) return {};
  const auto value = [&](Index i) { return squared(singular[i] / singular[0]); };
  const Index left_out = std::max<Index>(0, std::min(model.n_samples, p) - std::ssize(singular));
  double rest =
      squared(std::sqrt(model.noise_variance * to_double(model.n_samples - 1)) / singular[0]) *
      to_double(left_out);
  for (Index i = rank; i < std::ssize(singular); ++i) rest += value(i);
  const double noise = std::max(kLeastNoise, noise_eigenvalue(rest, model.n_samples, p, rank));
  std::vector<double> ridge;
  for (Index i = 0; i < rank && value(i) > noise; ++i) ridge.push_back(noise / (value(i) - noise));
  return ridge;
}

/// With the components as the columns of V, eigenvalues l and the noise s, the scores t of a
/// centered row y solve (Vo' Vo + diag(s / (l - s))) t = Vo' yo, where o marks the observed
/// features. The gaps take their entries of V t.
class GapFiller {
 public:
  explicit GapFiller(const ModelParts& model)
      : model_(model),
        ridge_(ridge_terms(model)),
        scale_(model.scale.empty() ? std::vector<double>(model.mean.size(), 1) : model.scale),
        centering_(centering_terms(model.mean, model.mean_remainder, inverses_of(scale_),
                                   ElementType::float64)),
        v_(model.components.view().row_range(0, rank()).transposed(), ElementType::float64),
        // The ridge bounds each system's inverse, so 1e-4 keeps float32's error far below the
        // noise.
        system_v_(v_, rank() > 0 && ridge_[0] > 1e-4 ? model.components.type() : v_.type()),
        gram_(gram_of(*make_host_backend(1), v_)) {}

  /// The floating-point operations for one row, at most.
  [[nodiscard]] double row_flops() const {
    return to_double(v_.rows()) * squared(to_double(rank() + 8));
  }

  template <class T>
  void fill(MutableView rows) const {
    const std::unique_ptr<Backend> backend = make_host_backend(1);
    Matrix centered(ElementType::float64, rows.rows, rows.cols);
    const MutableView y = centered.mutable_view();
    backend->convert({rows, centering_.view()}, y);
    std::for_each_n(y.at<double>(), y.rows * y.cols,
                    [](double& entry) { entry = std::isnan(entry) ? 0 : entry; });
    Table scores(rows.rows, rank());
    if (rank() > 0) {
      backend->gemm(1, y, v_, scores.mutable_view(), false);
      std::vector<Index> features(rows.cols + 1);
      Matrix gathered(system_v_.type(), rows.cols / 2, rank());
      for (Index i = 0; i < rows.rows; ++i)
        solve_row(*backend, rows.at<T>(i), features, gathered, &scores(i, 0));
      backend->gemm(1, scores.view(), v_.view().transposed(), y, false);
    }
    for (Index i = 0; i < rows.rows; ++i) {
      T* row = rows.at<T>(i);
      const double* estimates = y.at<double>(i);
#pragma omp simd
      for (Index j = 0; j < rows.cols; ++j) {
        const double estimate =
            (estimates[j] * scale_[j] + model_.mean_remainder[j]) + model_.mean[j];
        row[j] = std::isnan(row[j]) ? static_cast<T>(estimate) : row[j];
      }
    }
  }

 private:
  [[nodiscard]] Index rank() const { return std::ssize(ridge_); }

  /// Turns a row's Vo' yo into its t, unless it has no gap. `features` and `gathered` are buffers.
  template <class T>
  void solve_row(Backend& backend, const T* row, std::vector<Index>& features, Matrix& gathered,
                 double* scores) const {
    const Index p = v_.rows();
    const Index gaps = std::count_if(row, row + p, [](T entry) { return std::isnan(entry); });
    if (gaps == 0) return;
    // Vo' Vo comes from whichever features are fewer. They are listed without a branch.
    const bool by_gaps = 2 * gaps < p;
    Index count = 0;
    for (Index j = 0; j < p; ++j) {
      features[count] = j;
      count += std::isnan(row[j]) == by_gaps ? 1 : 0;
    }
    with_real_type(gathered.type(), [&]<class Real>(Real) {
      const Real* from = system_v_.view().at<Real>();
      Real* to = gathered.mutable_view().at<Real>();
      for (Index at = 0; at < count; ++at)
        std::copy_n(from + features[at] * rank(), rank(), to + at * rank());
    });
    Table system = gram_of(backend, gathered.view().row_range(0, count));
    for (Index a = 0; a < rank(); ++a) {
      for (Index b = 0; b <= a && by_gaps; ++b) system(a, b) = gram_(a, b) - system(a, b);
      system(a, a) += ridge_[a];
    }
    solve_factored(cholesky(system), {scores, ridge_.size()});
  }

  /// The lower triangle of u' u.
  static Table gram_of(Backend& backend, MatrixView u) {
    Table gram(u.cols, u.cols);
    if (u.empty()) return gram;
    Matrix sums(gram.view(), u.type);
    backend.syrk({u}, sums.mutable_view());
    backend.convert({sums}, gram.mutable_view());
    return gram;
  }

  const ModelParts& model_;
  std::vector<double> ridge_, scale_;
  Table centering_;
  Matrix v_;         // p x k
  Matrix system_v_;  // V in the type that Vo' Vo is summed in
  Table gram_;       // V' V
};

}  // namespace

Index imputation_rank(const ModelParts& model) {
  constexpr Index kMostByDefault = 200;  // each row costs the square of it
  const Index k = model.components.rows();
  const Index n = model.n_samples - 1;
  const Index p = model.components.cols();
  if (model.report.gaps.components > 0) return std::min(k, model.report.gaps.components);
  return k < std::min(n, p) ? k : std::min({p - 1, n / 2, kMostByDefault});
}

double noise_eigenvalue(double rest, Index n, Index p, Index k) {
  if (k >= std::min(n - 1, p)) return 0;
  const double freedom = to_double(n - 1 - k) * to_double(p - k);
  return std::max(rest, 0.0) * to_double(n) * to_double(p) / to_double(std::min(n - 1, p)) /
         freedom;
}

void fill_gaps(const Context& context, const ModelParts& model, MutableView rows) {
  const GapFiller filler(model);
  const Index threads = context.threads();
  const Index tasks = divide_up(rows.rows, kRowsPerTask);
  const Index round = threads * (1 + static_cast<Index>(1e10 / filler.row_flops()) / kRowsPerTask);
  for (Index done = 0; done < tasks; done += round) {
    context.report({"imputation", to_double(done) / to_double(tasks)});
    run_tasks(context.threads(), std::min(round, tasks - done), [&](Index task) {
      const Index first = (done + task) * kRowsPerTask;
      with_real_type(rows.type, [&]<class T>(T) {
        filler.fill<T>(rows.row_range(first, std::min(kRowsPerTask, rows.rows - first)));
      });
    });
  }
}

}  // namespace gpupca::detail
