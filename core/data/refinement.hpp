#pragma once

#include "core/eigen/eigensolvers.hpp"

namespace gpupca::detail {

/// Mends the small eigenpairs of a float64 square matrix A' A, whose eigenvalues are off by up to
/// `noise`. `pairs` are all of them. Returns whether the first `used` then meet the contract.
bool refine_small_pairs(Workspace& ws, const Side& a, const Accuracy& contract, double noise,
                        Index used, RitzPairs& pairs);

/// Replaces float32 pairs by the best ones within their span, from the data in float64.
void refine_within_span(Workspace& ws, const Side& a, Eigenpairs& pairs);

/// The last of `components` completes those of `values`, and so lies in the null space of A but for
/// their errors. Turns all of them a little, until A takes that one to 0 within rounding.
void refine_null_component(Workspace& ws, const Side& a, const std::vector<double>& values,
                           MutableView components);

}  // namespace gpupca::detail
