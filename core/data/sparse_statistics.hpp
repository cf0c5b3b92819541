#pragma once

#include "core/data/column_statistics.hpp"
#include "core/runtime/sparse_operand.hpp"

namespace gpupca::detail {

/// Of the rows of all ranks, `samples` together; this rank's are from `first_row` on. Throws
/// InputError if an entry is not finite, or a variance is outside float64's range.
ColumnStatistics sparse_statistics(const Collectives& ranks, const SparseView& view,
                                   Preparation preparation, Index samples, Index first_row);

/// Subtracts origin[j] from every entry of column j, stored or not. Nearly all entries of `origin`
/// should be 0.
void shift_columns(SparseOperand& matrix, const std::vector<double>& origin);

}  // namespace gpupca::detail
