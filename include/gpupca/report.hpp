#pragma once

#include <string>
#include <vector>

#include "gpupca/context.hpp"
#include "gpupca/options.hpp"

namespace gpupca {

struct StageTime {
  std::string name;
  double seconds = 0;
};

/// What a fit did, and why.
struct Report {
  BackendKind backend = BackendKind::cpu;
  Solver solver = Solver::automatic;             ///< the one that gave the result
  ElementType precision = ElementType::float32;  ///< of that solver's arithmetic
  std::string reason;                            ///< for the backend, the solver and each change
  Index rank = 0;                                ///< components with a variance above 0
  /// An upper estimate of the largest residual, on the scale of FitOptions::tolerance; see
  /// docs/algorithms.md.
  double max_residual = 0;
  Index products = 0;    ///< vectors that an iterative solver multiplied; 0 for a direct one
  Index peak_bytes = 0;  ///< of the matrices that the fit held at one time, every thread's included
  std::vector<StageTime> stages;
  double seconds = 0;
};

}  // namespace gpupca
