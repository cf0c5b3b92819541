#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/arithmetic.hpp"

namespace gpupca::detail {

/// How fast a backend is, for the planner. Only the ratios need to be near the truth. Rates are per
/// second, and count a multiply-add as two operations. The values are in fitted.hpp.
struct CostModel {
  double gemm = 0;  ///< in float32
  double float64_slowdown = 2;
  double thin = 0.8;     ///< the fraction of gemm's rate that a product with a few vectors reaches
  double bandwidth = 0;  ///< bytes from the backend's main memory
  double upload = 0;     ///< bytes from the host; not used if the backend is the host
  /// A float64 eigh of order m takes eigh_linear m + eigh_quadratic m^2 + eigh_cubic m^3 seconds.
  double eigh_linear = 0;
  double eigh_quadratic = 0;
  double eigh_cubic = 0;
  double eigh_vectors =
      0;  ///< the fraction of that time that is proportional to the vectors wanted
  Index most_eigh_order = INT64_MAX;
  double step_seconds = 0;  ///< the fixed cost of one iteration
  Index least_block = 8;    ///< a product with fewer vectors takes no less time
  Index cache_bytes = 0;    ///< a matrix of this size is not read from main memory again
  Index panel_bytes = 0;    ///< the best size for a converted piece of the data

  [[nodiscard]] double gemm_in(ElementType type) const {
    return gemm / (type == ElementType::float64 ? float64_slowdown : 1);
  }

  /// For `count` eigenpairs of a matrix of this order.
  [[nodiscard]] double eigh_seconds(Index order, Index count) const {
    const double m = to_double(order);
    const double saved = eigh_vectors * (1 - std::min(1.0, to_double(count) / m));
    return (1 - saved) * m * (eigh_linear + m * (eigh_quadratic + m * eigh_cubic));
  }
};

}  // namespace gpupca::detail
