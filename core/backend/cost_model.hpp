#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/base/arithmetic.hpp"

namespace gpupca::detail {

/// All pairs of a float64 matrix of order m take linear m + quadratic m^2 + cubic m^3 seconds.
struct EighCost {
  double linear = 0;
  double quadratic = 0;
  double cubic = 0;
  double vectors = 0;  ///< the fraction of that time that is proportional to the vectors wanted
  double float32 = 1;  ///< the fraction of it that a float32 matrix takes

  [[nodiscard]] double seconds(Index order, Index count) const {
    const double m = to_double(order);
    const double saved = vectors * (1 - std::min(1.0, to_double(count) / m));
    return (1 - saved) * m * (linear + m * (quadratic + m * cubic));
  }
};

/// How fast a backend is, for the planner. Only the ratios need to be near the truth. Rates are per
/// second, and count a multiply-add as two operations. The values are in fitted.hpp.
struct CostModel {
  double gemm = 0;  ///< in float32
  double float64_slowdown = 2;
  double thin = 0.8;     ///< the fraction of gemm's rate that a product with a few vectors reaches
  double bandwidth = 0;  ///< bytes from the backend's main memory
  double upload = 0;     ///< bytes from the host; not used if the backend is the host
  EighCost eigh = {};
  std::optional<EighCost> host_eigh = {};  ///< beside a device, which leaves small problems to it
  Index most_eigh_order = INT64_MAX;
  double step_seconds = 0;  ///< the fixed cost of one iteration
  Index least_block = 8;    ///< a product with fewer vectors takes no less time
  Index cache_bytes = 0;    ///< a matrix of this size is not read from main memory again
  Index panel_bytes = 0;    ///< the best size for a converted piece of the data

  [[nodiscard]] double gemm_in(ElementType type) const {
    return gemm / (type == ElementType::float64 ? float64_slowdown : 1);
  }

  [[nodiscard]] bool host_solves_faster(Index order, Index count) const {
    return host_eigh && host_eigh->seconds(order, count) < eigh.seconds(order, count);
  }
  [[nodiscard]] double eigh_seconds(Index order, Index count) const {
    return (host_solves_faster(order, count) ? *host_eigh : eigh).seconds(order, count);
  }
};

}  // namespace gpupca::detail
