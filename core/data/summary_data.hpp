#pragma once

#include "core/data/dense_data.hpp"
#include "gpupca/accumulator.hpp"

namespace gpupca::detail {

/// Whether a summary for results of this type holds the factor L of the scatter matrix C = L L',
/// and not C itself. Forming C squares the condition number, which only float32 results can afford.
inline bool holds_factor(ElementType result) { return result == ElementType::float64; }

/// Each feature's sum of squares about its mean.
std::vector<double> squares_of(const Summary& summary, bool is_factor);

/// An accumulator's summary, which must outlive this object. The rows of L' have the samples'
/// scatter matrix, so every solver takes them in the samples' place. Of C there is only the
/// cross-product.
class SummaryData final : public DenseData {
 public:
  SummaryData(Workspace& ws, const Summary& summary, bool is_factor, Preparation preparation);

  [[nodiscard]] DataProfile profile() const override;
  CrossProduct cross_product(const ProductSpec& spec) override;

 private:
  [[nodiscard]] Table host_terms(ElementType /*type*/) const override;

  bool is_factor_;
};

}  // namespace gpupca::detail
