#pragma once

#include "core/eigen/eigensolvers.hpp"
#include "core/pca/request.hpp"

/// From a request to a DataMatrix on the backend that suits it.
namespace gpupca::detail {

/// The method that looks best before the data is read. Its seconds include the first transfer.
struct Forecast {
  Method method;
  bool streams = false;  ///< the data stays on the host, and crosses the bus in every pass
};

/// For this rank's backend, as if all ranks had the same. Throws MemoryError if no method fits.
Forecast forecast(const Workspace& ws, const Request& request);

/// run_on_best_backend, with the request's forecast as the estimate.
Report run_request(const Context& context, const Request& request,
                   const std::function<Report(Workspace&)>& work,
                   const Collectives& ranks = Collectives());

/// The data after its first pass, with whatever that pass has done towards the first attempt.
struct Loaded {
  std::unique_ptr<DataMatrix> data;
  Method method = {};  ///< that of the first attempt, if `product` is not empty
  CrossProduct product = {};
  std::optional<RitzPairs> pairs = {};  ///< the product's eigenpairs, if they are known too
};

Loaded load(Workspace& ws, const Request& request);

}  // namespace gpupca::detail
