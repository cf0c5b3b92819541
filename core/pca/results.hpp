#pragma once

#include "core/pca/loading.hpp"
#include "gpupca/model.hpp"

/// From a decomposition to what the caller gets.
namespace gpupca::detail {

/// Decomposes the data, and gives all of a model but its whitening and the report's times.
ModelParts fit_loaded(Workspace& ws, Loaded& loaded, const Request& request);

/// A whole fit, on the best backend.
Model fit_request(const Context& context, const Request& request, Whitening whiten,
                  const Collectives& ranks = Collectives());

Matrix download(Workspace& ws, MatrixView vectors, ElementType type);

/// Makes the first entry within 0.1% of each row's largest positive, and returns the signs applied.
/// A narrower window would let rounding choose between the two halves of a mirrored face.
std::vector<double> fix_signs(MutableView components);

/// Throws InputError if `type` cannot hold the largest `what`.
void require_in_range(double largest, ElementType type, std::string_view what);

}  // namespace gpupca::detail
