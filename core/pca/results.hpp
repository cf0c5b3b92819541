#pragma once

#include "core/pca/loading.hpp"
#include "gpupca/model.hpp"

/// From a decomposition to what the caller gets.
namespace gpupca::detail {

/// Decomposes the data, and gives all of a model but its report's backend, reason and times.
ModelParts fit_loaded(Workspace& ws, Loaded& loaded, const Request& request);

/// A whole fit, on the best backend. Every rank gets the same parts.
ModelParts fit_request(const Context& context, const Request& request,
                       const Collectives& ranks = Collectives());

}  // namespace gpupca::detail
