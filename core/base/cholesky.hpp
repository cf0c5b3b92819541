#pragma once

#include <span>

#include "core/base/table.hpp"

/// Small triangular matrices on the host.
namespace gpupca::detail {

/// L with L L' = the square block that starts at `first_col`. It holds NaN unless that block is
/// positive definite.
Table cholesky(const Table& table, Index first_col = 0);
/// Replaces b by the x of L L' x = b.
void solve_factored(const Table& factor, std::span<double> b);
Table lower_inverse(const Table& factor);
Table lower_product(const Table& a, const Table& b);

}  // namespace gpupca::detail
