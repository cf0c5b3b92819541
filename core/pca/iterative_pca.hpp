#pragma once

#include "core/pca/request.hpp"
#include "gpupca/model.hpp"

namespace gpupca::detail {

/// Regularized iterative PCA (Josse and Husson, 2012). `filled` is the request's own rows: real, in
/// host memory, and with first estimates in the cells where the bytes of `gaps` are 1. `start` is
/// its model. This improves those cells until they settle. The report has the times, and the
/// iterations in `gaps`.
Report refine_gaps(const Context& context, const Collectives& ranks, const Request& request,
                   const ModelParts& start, MatrixView gaps, Index missing_cells,
                   MutableView filled);

}  // namespace gpupca::detail
