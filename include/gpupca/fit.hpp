#pragma once

#include <vector>

#include "gpupca/context.hpp"
#include "gpupca/matrix.hpp"
#include "gpupca/model.hpp"
#include "gpupca/options.hpp"

namespace gpupca {

/// The principal components of `data`, which has a sample per row and is only read.
GPUPCA_API Model fit(const Context& context, MatrixView data, const FitOptions& options = {});

struct FitTransformResult {
  Model model;
  Matrix scores;
};

/// fit, then transform of the same data.
GPUPCA_API FitTransformResult fit_transform(const Context& context, MatrixView data,
                                            const FitOptions& options = {});

/// data ~ u diag(s) vt, the best approximation of rank k.
struct TruncatedSvd {
  Matrix u;               ///< n x k, orthonormal columns
  std::vector<double> s;  ///< k, falling
  Matrix vt;              ///< k x p, orthonormal rows
  Report report;
};

/// The SVD of `data` as it is, without centring. A fraction is a share of the sum of s^2.
GPUPCA_API TruncatedSvd truncated_svd(const Context& context, MatrixView data,
                                      const SvdOptions& options = {});

/// The same, with u written to the caller's n x k memory, on the host or the device, and left empty
/// in the result. It needs a count of components, not a fraction.
GPUPCA_API TruncatedSvd truncated_svd(const Context& context, MatrixView data, MutableView u,
                                      const SvdOptions& options);

}  // namespace gpupca
