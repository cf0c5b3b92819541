#include "core/model/imputation.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/backend/host_backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/table.hpp"

namespace gpupca::detail {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kLeastNoise = 1e-12;  // of the largest eigenvalue; it keeps each system definite
constexpr Index kRowsPerTask = 32;

MutableView view_of(RowMajor& matrix) {
  return row_major(matrix.data(), matrix.rows(), matrix.cols());
}

/// With the components as the columns of V, eigenvalues l and the noise s, the scores t of a
/// centered row y solve (Vo' Vo + diag(s / (l - s))) t = Vo' yo, where o marks the observed
/// features. The gaps take their entries of V t.
class GapFiller {
 public:
  explicit GapFiller(const ModelParts& model) : model_(model) {
    const Index rank = imputation_rank(model);
    const Index p = model.components.cols();
    const std::vector<double>& singular = model.singular_values;
    std::vector<double> ridge;
    if (rank > 0 && singular[0] > 0) {
      const auto value = [&](Index i) { return squared(singular[i] / singular[0]); };
      const Index left_out =
          std::max<Index>(0, std::min(model.n_samples, p) - std::ssize(singular));
      double rest =
          squared(std::sqrt(model.noise_variance * to_double(model.n_samples - 1)) / singular[0]) *
          to_double(left_out);
      for (Index i = rank; i < std::ssize(singular); ++i) rest += value(i);
      const double noise = std::max(kLeastNoise, noise_eigenvalue(rest, model.n_samples, p, rank));
      for (Index i = 0; i < rank && value(i) > noise; ++i)
        ridge.push_back(noise / (value(i) - noise));
    }
    const Index k = std::ssize(ridge);
    v_.resize(p, k);
    copy_on_host(model.components.view().row_range(0, k).transposed(), view_of(v_));
    ridge_ = Eigen::Map<Eigen::VectorXd>(ridge.data(), k);
    gram_ = RowMajor::Zero(k, k);
    if (k > 0) make_host_backend(1)->syrk({view_of(v_)}, view_of(gram_));
  }

  /// The floating-point operations for one row, at most.
  [[nodiscard]] double row_flops() const {
    return to_double(v_.rows()) * squared(to_double(v_.cols() + 8));
  }

  template <class T>
  void fill(MutableView rows) const {
    const std::unique_ptr<Backend> backend = make_host_backend(1);
    RowMajor centered(rows.rows, rows.cols);
    for (Index i = 0; i < rows.rows; ++i) {
      const T* row = rows.at<T>(i);
      for (Index j = 0; j < rows.cols; ++j) {
        const double y = ((row[j] - model_.mean[j]) - model_.mean_remainder[j]) / scale(j);
        centered(i, j) = std::isnan(y) ? 0 : y;
      }
    }
    RowMajor projected(rows.rows, v_.cols());
    if (v_.cols() > 0) backend->gemm(1, view_of(centered), readable_v(), view_of(projected), false);
    std::vector<Index> gaps;
    std::vector<Index> observed;
    RowMajor gathered(rows.cols / 2, v_.cols());
    Eigen::LLT<RowMajor> factor;
    for (Index i = 0; i < rows.rows; ++i) {
      T* row = rows.at<T>(i);
      gaps.clear();
      observed.clear();
      for (Index j = 0; j < rows.cols; ++j) (std::isnan(row[j]) ? gaps : observed).push_back(j);
      if (gaps.empty()) continue;
      // Vo' Vo, from whichever features are fewer.
      RowMajor system = gaps.size() < observed.size()
                            ? RowMajor(gram_ - gram_of(*backend, gaps, gathered))
                            : gram_of(*backend, observed, gathered);
      system.diagonal() += ridge_;
      const Eigen::RowVectorXd scores = factor.compute(system).solve(projected.row(i).transpose());
      for (const Index j : gaps)
        row[j] = static_cast<T>((v_.row(j).dot(scores) * scale(j) + model_.mean_remainder[j]) +
                                model_.mean[j]);
    }
  }

 private:
  [[nodiscard]] double scale(Index j) const { return model_.scale.empty() ? 1 : model_.scale[j]; }
  [[nodiscard]] MatrixView readable_v() const { return row_major(v_.data(), v_.rows(), v_.cols()); }

  /// The lower triangle of U' U, where U has these rows of V.
  RowMajor gram_of(Backend& backend, const std::vector<Index>& features, RowMajor& buffer) const {
    RowMajor gram = RowMajor::Zero(v_.cols(), v_.cols());
    const MatrixView some = view_of(buffer).row_range(0, std::ssize(features));
    for (Index at = 0; at < some.rows; ++at) buffer.row(at) = v_.row(features[at]);
    if (!some.empty()) backend.syrk({some}, view_of(gram));
    return gram;
  }

  const ModelParts& model_;
  RowMajor v_;     // p x k
  RowMajor gram_;  // V' V
  Eigen::VectorXd ridge_;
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
