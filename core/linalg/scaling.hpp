#pragma once

#include "core/runtime/transfers.hpp"

/// Norms and scaling of vectors, which are a matrix's rows, and the terms of a Centered matrix.
namespace gpupca::detail {

std::vector<double> squared_norms(Workspace& ws, MatrixView vectors);
std::vector<double> norms(Workspace& ws, MatrixView vectors);
/// Multiplies each row by its factor.
void scale_rows(Workspace& ws, MutableView vectors, const std::vector<double>& factors);
/// 1 / value, or 0 for 0.
std::vector<double> inverses_of(std::vector<double> values);

/// Makes the first entry within 0.1% of each row's largest positive, and returns the signs applied.
/// A narrower window would let rounding choose between the two halves of a mirrored face. The rows
/// are in host memory.
std::vector<double> fix_signs(MutableView components);

/// Terms for arithmetic in `type`: the shift is the nearest such number to the mean `high + low`,
/// and the rest is what remains of the mean. An empty `scale` means 1.
Table centering_terms(const std::vector<double>& high, const std::vector<double>& low,
                      const std::vector<double>& scale, ElementType type);
/// Terms that only scale.
Table scaling_terms(const std::vector<double>& factors);

}  // namespace gpupca::detail
