#pragma once

#include <vector>

#include "core/data/samples.hpp"

/// Products with a Centered matrix, a panel at a time: there is never a centered copy of the data.
namespace gpupca::detail {

/// out = vectors A', one result per row: each vector's products with the rows of `a`. It takes one
/// pass over the samples.
void multiply(Workspace& ws, const Side& a, MatrixView vectors, MutableView out);

/// The sum of |x - (x V') V|^2 over the rows x of `a`, for orthonormal rows V.
double unexplained_squares(Workspace& ws, const Side& a, MatrixView vectors);

/// Each row's sum of squares, and its root.
std::vector<double> squared_norms(Workspace& ws, MatrixView vectors);
std::vector<double> norms(Workspace& ws, MatrixView vectors);

/// Multiplies each row by its factor.
void scale_rows(Workspace& ws, MutableView vectors, const std::vector<double>& factors);

/// Terms that only scale.
Table scaling_terms(const std::vector<double>& factors);

/// 1 / value, or 0 for 0.
std::vector<double> inverses_of(std::vector<double> values);

}  // namespace gpupca::detail
