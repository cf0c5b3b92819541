#pragma once

#include "core/data/cross_product.hpp"
#include "core/data/dense_data.hpp"
#include "core/pca/request.hpp"
#include "core/plan/planner.hpp"

namespace gpupca::detail {

/// The route that looks best before the data is read, and whether the data then stays on the host
/// and crosses the bus once in every pass. `seconds` include the first transfer.
struct Forecast {
  Plan plan;
  bool streams = false;
};

/// For this rank's backend, as if all `ranks` were like it. Throws MemoryError if no route fits.
Forecast forecast(const Workspace& ws, const Request& request, int ranks);

struct Loaded {
  Dataset data;
  Plan plan = {};
  Square square = {};  ///< that of `route`, if it was summed while the data arrived; else empty
  std::optional<RitzPairs> pairs = {};  ///< its eigenpairs, if they are known too
};

/// Makes the first pass over the data.
Loaded load(Workspace& ws, const Request& request);

}  // namespace gpupca::detail
