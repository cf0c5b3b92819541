#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/backend/backend.hpp"
#include "core/eigen/eigensolvers.hpp"
#include "gpupca/options.hpp"

namespace gpupca::detail {

/// All that the choice of a route depends on, besides the backend's rates and the memory limit.
struct Workload {
  Index samples = 0;
  Index features = 0;
  Index count = 0;             ///< eigenpairs to find
  bool count_is_known = true;  ///< false for a share of the variance, whose count is a guess
  double slowness = 1;         ///< Lanczos needs so many times the vectors that it would for faces
  bool is_tight = false;       ///< the tolerance is that of float64
  bool is_flat = false;
  bool needs_all_values = false;
  ElementType input = ElementType::float32;
  bool samples_contiguous = true;
  bool features_contiguous = false;
  bool holds_bytes = false;
  bool standardized = false;
  bool mean_is_small = true;
  bool allows_rounded_vectors = true;
  bool streams = false;          ///< the data crosses the bus in every pass
  double read_rate = HUGE_VAL;   ///< bytes a second, if every pass reads the data from a source
  bool square_is_given = false;  ///< there is the scatter matrix, and no data
  /// The precision and Gram side of a square matrix that an earlier attempt has left.
  std::optional<std::pair<ElementType, bool>> kept_square = {};
  Index ranks = 1;

  [[nodiscard]] bool has_source() const { return std::isfinite(read_rate); }
  [[nodiscard]] bool is_whole() const { return !has_source() && ranks == 1; }
};

/// One way to the components.
struct Plan {
  Solver solver = Solver::automatic;
  ElementType precision = ElementType::float32;
  bool gram_side = false;  ///< works with A A' in place of A' A, then projects back
  bool dense = false;      ///< covariance and gram: the dense eigensolver, not Lanczos
  bool exact = false;      ///< covariance and gram: the integer product
  bool fused = false;      ///< lanczos: the backend's apply_scatter
  LanczosBudget budget = {};
  double seconds = 0;            ///< estimates
  double forming_seconds = 0;    ///< the part of them that goes into the square matrix
  double iterating_seconds = 0;  ///< and into Lanczos
  double bytes = 0;

  [[nodiscard]] bool forms_square() const {
    return solver == Solver::covariance || solver == Solver::gram;
  }
  [[nodiscard]] bool iterates() const { return solver != Solver::svd && !dense; }
};

/// What earlier attempts have ruled out.
struct Constraints {
  Solver solver = Solver::automatic;
  ElementType least_precision = ElementType::float32;
  bool implicit_lanczos = true;
  bool formed_lanczos = true;
};

/// The fastest route within the limit; a pure function. Throws MemoryError if there is none.
Plan choose_plan(const Workload& workload, const Constraints& constraints, const Rates& rates,
                 Index memory_limit);

/// The same for all of a job's ranks, whose backends, limits and layouts may differ.
Plan choose_plan(const Workspace& ws, Workload workload, Constraints constraints,
                 Index memory_limit);

/// A route in words, for the report.
std::string describe(const Plan& plan, const Workload& workload);

}  // namespace gpupca::detail
