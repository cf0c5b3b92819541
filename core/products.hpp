#pragma once

#include <vector>

#include "core/dataset.hpp"
#include "core/job.hpp"

/// Products with a Centred matrix, a panel at a time: there is never a centred copy of the data.
namespace gpupca {

/// vectors A', one result per row: each vector's products with the rows of `a`.
Buffer multiply(Job& job, const Centred& a, MatrixView vectors);

/// The lower triangle of A' A, of the type of a's terms.
Buffer scatter(Job& job, const Centred& a);

/// The same, for data that holds bytes, from an exact integer product. `gram` takes A' for A; it
/// needs data that is not standardised.
Buffer exact_scatter(Job& job, const Dataset& data, bool gram, ElementType type);

/// The sum of |x - (x V') V|^2 over the rows x of `a`, for orthonormal rows V.
double unexplained_squares(Job& job, const Centred& a, MatrixView vectors);

/// Each row's sum of squares, and its root.
std::vector<double> squared_norms(Job& job, MatrixView vectors);
std::vector<double> norms(Job& job, MatrixView vectors);

/// Multiplies each row by its factor.
void scale_rows(Job& job, MutableView vectors, const std::vector<double>& factors);

/// Terms that only scale.
Table scaling_terms(const std::vector<double>& factors);

/// A float32 sum of more rows than this is cut into runs that are added in float64.
inline constexpr Index kFloatRunRows = 16384;

}  // namespace gpupca
