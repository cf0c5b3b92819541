#pragma once

#include "core/data/summary_data.hpp"

namespace gpupca::detail {

using SharedSummary = std::shared_ptr<const Summary>;

/// The summary of `before`, which may be null, and `rows`, whose weights, if any, are not all 0.
SharedSummary with_rows(const Context& context, const SharedSummary& before, MatrixView rows,
                        bool is_factor, std::span<const double> weights = {});

/// The summary of both; either may be null.
SharedSummary merged(const Context& context, const SharedSummary& a, const SharedSummary& b,
                     bool is_factor);

/// Throws InputError unless it is a whole summary of this many features.
void require_valid_summary(const Summary& summary, Index features);

}  // namespace gpupca::detail
