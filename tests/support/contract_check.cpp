#include "tests/support/contract_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "core/base/arithmetic.hpp"

namespace gpupca::test {

Reference::Reference(MatrixView data, bool standardize)
    : result_type_(result_type_of(data.type)),
      mean_(data.cols),
      magnitude_(data.cols),
      centered_(table_of(data)) {
  const std::vector<double> first = centered_.row(0);
  for (Index i = 0; i < data.rows; ++i) {
    for (Index j = 0; j < data.cols; ++j) {
      mean_[j] += static_cast<long double>(centered_(i, j)) - first[j];
      magnitude_[j] = std::max(magnitude_[j], std::abs(centered_(i, j)));
    }
  }
  for (long double& mean : mean_) mean /= data.rows;
  centered_ = tabulate(data.rows, data.cols, [&](Index i, Index j) {
    return static_cast<double>(static_cast<long double>(centered_(i, j)) - first[j] - mean_[j]);
  });
  for (Index j = 0; j < data.cols; ++j) mean_[j] += first[j];
  if (standardize) {
    const std::vector<double> norms = column_norms(centered_);
    centered_ = tabulate(data.rows, data.cols, [&](Index i, Index j) {
      return norms[j] > 0 ? centered_(i, j) / norms[j] * std::sqrt(to_double(data.rows)) : 0;
    });
  }
  values_ = singular_values(centered_);
}

testing::AssertionResult Reference::holds_for(const Model& model) const {
  if (model.components().type() != result_type_)
    return testing::AssertionFailure() << "wrong result type";
  const bool single = result_type_ == ElementType::float32;
  const double eps =
      single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  const double top = values_[0];
  const double norm =
      std::sqrt(std::inner_product(values_.begin(), values_.end(), values_.begin(), 0.0));
  const Index k = model.n_components();
  const Table v = table_of(model.components());
  const Table scores = product(centered_, transposed(v));
  const Table images = product(transposed(scores), centered_);
  const std::vector<double> spreads = column_norms(scores);
  const std::vector<double> residuals = column_norms(tabulate(v.cols(), k, [&](Index j, Index i) {
    return images(i, j) - squared(model.singular_values()[i]) * v(i, j);
  }));

  std::map<std::string, double> shares;  // each clause's largest error over its allowance
  const auto note = [&](const std::string& clause, double error, double allowed) {
    const double share = error == 0 ? 0 : std::abs(error) / allowed;
    shares[clause] = std::isnan(share) ? HUGE_VAL : std::max(shares[clause], share);
  };
  for (Index i = 0; i < k; ++i) {
    const double s = values_[i];
    const double allowed = (single ? 5e-5 : 5e-10) * s + (single ? 10 : 100) * eps * top;
    note("values", model.singular_values()[i] - s, allowed);
    note("variances",
         std::sqrt(model.explained_variance()[i] * to_double(centered_.rows() - 1)) - s, allowed);
    note("ratios", std::sqrt(model.explained_variance_ratio()[i]) * norm - s, 2 * allowed);
    note("spread", spreads[i] - s, allowed);
    note("residual", residuals[i], (single ? 1e-3 : 1e-7) * s * s + 100 * eps * top * top);
    const double tolerance = single ? 1e-3 : 1e-7;
    const double reported = model.singular_values()[i];
    note("residual over max_residual", residuals[i],
         model.report().max_residual * (reported * reported + 100 * eps * top * top / tolerance));
    const std::vector<double> row = v.row(i);
    const double least = largest_entry(v.view().row_range(i, 1)) * (1 - 1e-3);
    const auto leader =
        std::find_if(row.begin(), row.end(), [&](double x) { return std::abs(x) >= least; });
    note("sign", leader != row.end() && *leader > 0 ? 0 : 2, 1);
    note("rank", (model.singular_values()[i] > 0) == (i < model.report().rank) ? 0 : 2, 1);
  }
  note("orthonormal", largest_difference(product(v, transposed(v)).view(), identity(k).view()),
       single ? 1e-4 : 1e-10);
  for (Index j = 0; j < v.cols(); ++j) {
    note("mean", static_cast<double>(model.mean()[j] - mean_[j]),
         (single ? 4 : 1000) * eps * magnitude_[j]);
  }
  note("reported residual", model.report().max_residual, single ? 1e-3 : 1e-7);

  const bool holds = std::all_of(shares.begin(), shares.end(),
                                 [](const auto& entry) { return entry.second <= 1; });
  testing::AssertionResult result(holds);
  for (const auto& [clause, share] : shares) result << clause << " " << share << ", ";
  return result << "k = " << k << ", " << model.report().reason;
}

}  // namespace gpupca::test
