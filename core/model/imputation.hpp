#pragma once

#include "core/base/detail.hpp"
#include "gpupca/model.hpp"

/// Estimates missing values from components that are known. See docs/missing.md.
namespace gpupca::detail {

/// How many of a model's components to impute with. Some must be left over to show the size of the
/// noise.
Index imputation_rank(const ModelParts& model);

/// Josse and Husson's estimate of the noise, as an eigenvalue, for n x p data. `rest` is the sum of
/// the eigenvalues after the first k.
double noise_eigenvalue(double rest, Index n, Index p, Index k);

/// Replaces each NaN in real rows of host memory, which are contiguous, by its expected value given
/// the other cells of its row. They must be finite.
void fill_gaps(const Context& context, const ModelParts& model, MutableView rows);

}  // namespace gpupca::detail
