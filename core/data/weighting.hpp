#pragma once

#include <span>
#include <vector>

#include "core/runtime/transfers.hpp"
#include "gpupca/weights.hpp"

namespace gpupca::detail {

/// Throws InputError unless each of `rows` rows, numbered from `first_row`, has a finite weight
/// that is not negative.
WeightSums checked_weights(std::span<const double> weights, Index rows, Index first_row = 0);

/// The weights of the rows of all ranks, scaled so that those above 0 have the mean 1.
struct Weighting {
  /// `own` are for the `own_rows` from `first_row` on, of `rows` together. Throws InputError for
  /// bad ones.
  Weighting(const Collectives& ranks, std::span<const double> own, Index first_row, Index own_rows,
            Index rows);

  /// In the backend's memory, as Centered takes them.
  [[nodiscard]] Buffer uploaded_roots(Workspace& ws) const {
    return upload(ws, row_major(roots.data(), 1, std::ssize(roots)), ElementType::float64);
  }

  WeightSums sums;  ///< of the weights as they were given
  std::vector<double> roots;
};

}  // namespace gpupca::detail
