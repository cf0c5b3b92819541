#include "core/backend/host_backend.hpp"
#include "core/base/host_memory.hpp"
#include "core/linalg/scaling.hpp"
#include "core/model/projection.hpp"

namespace gpupca {

// W = diag(1 / scale) V' diag(1 / deviations), times V for ZCA, and b = -mean W.
Affine Model::as_affine() const {
  const Index p = n_features();
  const Index k = n_components();
  require_memory(8 * to_double(p) * to_double(n_outputs() + 2 * k), context_.memory_limit());
  const std::vector<double> whitening = parts_->whiten == Whitening::none
                                            ? std::vector<double>(k, 1)
                                            : inverses_of(score_deviations(*parts_));
  Table weights(p, k);
  for (Index j = 0; j < p; ++j) {
    const double scale = parts_->scale.empty() ? 1 : parts_->scale[j];
    for (Index c = 0; c < k; ++c) weights(j, c) = components()(c, j) * whitening[c] / scale;
  }
  if (parts_->whiten == Whitening::zca) {
    const Matrix v(components(), ElementType::float64);
    Table rotated(p, p);
    if (k > 0)
      make_host_backend(context_.threads())
          ->gemm(1, weights.view(), v, rotated.mutable_view(), false);
    weights = std::move(rotated);
  }
  std::vector<double> offset(weights.cols());
  for (Index j = 0; j < p; ++j) {
    const double mean = parts_->mean[j] + parts_->mean_remainder[j];
    for (Index c = 0; c < weights.cols(); ++c) offset[c] -= mean * weights(j, c);
  }
  return {Matrix(weights.view(), ElementType::float64), std::move(offset)};
}

}  // namespace gpupca
