#pragma once

#include "core/data/data_matrix.hpp"
#include "core/eigen/eigensolvers.hpp"

/// Corrections that go back to the data, for what a cross-product matrix has rounded away.
namespace gpupca::detail {

/// Recomputes the small eigenpairs of a float64 B' B, whose eigenvalues are off by up to `error`.
/// `pairs` are all of them. Returns whether the first `used` then meet the contract.
bool refine_small_pairs(DataMatrix& data, Side side, const Contract& contract, double error,
                        Index used, RitzPairs& pairs);

/// Rayleigh-Ritz from the data: replaces float32 pairs by the best ones within their span.
void refine_within_span(DataMatrix& data, Side side, Eigenpairs& pairs);

/// The `components` from `first_null` on complete those that have `values`, and so lie in the null
/// space of A but for their errors. Rotates all of them slightly, until A takes those to 0 within
/// rounding.
void refine_null_components(DataMatrix& data, const std::vector<double>& values, Index first_null,
                            MutableView components);

/// The sum of |x - (x V') V|^2 over the rows x of A, for orthonormal float64 rows V.
double unexplained_squares(DataMatrix& data, MatrixView vectors);

}  // namespace gpupca::detail
