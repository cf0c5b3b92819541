#pragma once

#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "gpupca/communicator.hpp"
#include "gpupca/context.hpp"
#include "gpupca/matrix.hpp"
#include "gpupca/model.hpp"
#include "gpupca/options.hpp"

namespace gpupca {

/// The principal components of `data`, which has a sample per row and is only read.
GPUPCA_API Model fit(const Context& context, MatrixView data, const FitOptions& options = {});

/// The same for sparse data, which is centered and scaled implicitly and never made dense as a
/// whole.
GPUPCA_API Model fit(const Context& context, const SparseView& data,
                     const FitOptions& options = {});

/// The same within the context's memory limit, however many rows there are.
GPUPCA_API Model fit(const Context& context, const RowSource& data, const FitOptions& options = {});

/// The same for the shards of all ranks, one after another. Every rank calls it, with the same
/// options, and gets the same model or the same error. A shard may be empty.
GPUPCA_API Model fit(const Context& context, Communicator& ranks, MatrixView shard,
                     const FitOptions& options = {});
GPUPCA_API Model fit(const Context& context, Communicator& ranks, const SparseView& shard,
                     const FitOptions& options = {});
GPUPCA_API Model fit(const Context& context, Communicator& ranks, const RowSource& shard,
                     const FitOptions& options = {});

/// One of fit_many's results: a model, or what fit would have thrown.
struct FitOutcome {
  std::optional<Model> model;
  std::exception_ptr error;

  [[nodiscard]] const Model& value() const {
    if (!model) std::rethrow_exception(error);
    return *model;
  }
};

/// fit of each matrix, several at a time. They have one shape and type. An error in that or in the
/// options is thrown, and one in a matrix's entries goes into its outcome.
GPUPCA_API std::vector<FitOutcome> fit_many(const Context& context,
                                            std::span<const MatrixView> stack,
                                            const FitOptions& options = {});

struct FitTransformResult {
  Model model;
  Matrix scores;
};

/// fit, then transform of the same data.
GPUPCA_API FitTransformResult fit_transform(const Context& context, MatrixView data,
                                            const FitOptions& options = {});
GPUPCA_API FitTransformResult fit_transform(const Context& context, const SparseView& data,
                                            const FitOptions& options = {});

/// data ~ u diag(s) vt, the best approximation of rank k.
struct TruncatedSvd {
  Matrix u;               ///< n x k, orthonormal columns
  std::vector<double> s;  ///< k, descending
  Matrix vt;              ///< k x p, orthonormal rows
  Report report;
};

/// The SVD of `data` as it is, without centering. A fraction refers to the sum of s^2.
GPUPCA_API TruncatedSvd truncated_svd(const Context& context, MatrixView data,
                                      const SvdOptions& options = {});

/// The same, with u written to the caller's n x k memory, on the host or the device, and left empty
/// in the result. It needs a count of components, not a fraction.
GPUPCA_API TruncatedSvd truncated_svd(const Context& context, MatrixView data, MutableView u,
                                      const SvdOptions& options);

}  // namespace gpupca
