#pragma once

#include "core/data/column_statistics.hpp"
#include "core/data/samples.hpp"
#include "core/runtime/sparse_operand.hpp"

namespace gpupca::detail {

/// Of all ranks' rows of `data`; `view` has this rank's. Throws InputError if an entry is not
/// finite, or a variance is outside float64's range.
ColumnStatistics sparse_statistics(const Collectives& ranks, const Samples& data,
                                   const SparseView& view, Preparation preparation);

/// Sets the unevenness of the rows and of the columns.
void measure_unevenness(const SparseView& view, DataProfile& profile);

/// Subtracts origin[j] from every entry of column j, stored or not. Nearly all entries of `origin`
/// should be 0.
void shift_columns(SparseOperand& matrix, const std::vector<double>& origin);

}  // namespace gpupca::detail
