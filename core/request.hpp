#pragma once

#include "core/contract.hpp"
#include "core/dataset.hpp"
#include "core/planner.hpp"
#include "core/selection.hpp"

namespace gpupca {

/// What the caller asks of a decomposition, checked against the data's shape.
struct Request {
  Request(MatrixView view, Preparation steps, const SvdOptions& options);

  /// The workload as far as it is known before the data is read.
  [[nodiscard]] Workload workload() const;

  MatrixView data;
  MatrixView output;  ///< the caller's memory for a result, if any
  Preparation preparation;
  Solver solver;
  std::uint64_t seed;
  Contract contract;
  Selection selection;
};

}  // namespace gpupca
