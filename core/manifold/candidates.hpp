#pragma once

#include "core/manifold/points.hpp"

namespace gpupca::detail {

/// For each query, the samples that products in some arithmetic find nearest, nearest first.
struct Candidates {
  Table indices;
  Table squares;              ///< their squared distances
  std::vector<double> norms;  ///< each query's distance from the origin of the products
  Report report;
};

/// Tile by tile on the best backend. `type` int32 takes bytes and is exact; a real type works on
/// the differences from the samples' mean, times their unit. Empty `queries` are the samples.
Candidates find_candidates(const Context& context, const Points& samples, MatrixView queries,
                           Index count, ElementType type);

}  // namespace gpupca::detail
