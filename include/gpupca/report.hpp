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

/// Why a call ran on its backend.
enum class BackendChoice {
  requested,          ///< the context names it
  holds_the_data,     ///< an argument is in the GPU's memory
  short_job,          ///< the CPU is done in less time than it takes to open a GPU
  no_gpu,             ///< there is none to use
  estimated_faster,   ///< both were available
  gpu_failed,         ///< the call started again on the CPU
  matrix_per_thread,  ///< fit_many on the CPU
  batch,              ///< fit_many on a GPU; any further attempt runs on the CPU
};

/// How the data was multiplied.
enum class Arithmetic {
  floating_point,   ///< in the attempt's precision
  exact_integer,    ///< as integers, without any rounding
  rounded_vectors,  ///< as integers, by vectors that were rounded to 16 bits
  rounded_data,     ///< as integers of 16 bits, to which it was rounded at random
};

/// How an attempt ended. Only the first four give a result.
enum class Outcome {
  accepted,
  nothing_to_solve,      ///< no component is wanted, or the data is constant
  small_values_refined,  ///< the smallest values were computed again from the data
  values_refined,        ///< all values were computed again from the data
  precision_too_low,     ///< the singular values span too wide a range for it
  rounding_too_coarse,   ///< the rounded operands were not accurate enough
  mean_misjudged,        ///< a stream's first rows were too far from its mean to center it by
  flat_spectrum,         ///< Lanczos found the leading eigenvalues clustered
  more_components,       ///< a fraction of the variance takes many more than were planned for
  slow_convergence,      ///< Lanczos was going to take longer than another solver
};

/// One run of one solver.
struct Attempt {
  Solver solver = Solver::automatic;
  bool gram_side = false;  ///< it worked with A A', of order n, and not with A' A, of order p
  Index order = 0;
  ElementType precision = ElementType::float32;
  Arithmetic arithmetic = Arithmetic::floating_point;
  Index block = 0;  ///< Lanczos's block size; 0 if the eigensolver was another one
  Outcome outcome = Outcome::accepted;
};

/// What a fit did about missing values. The counts are of all ranks.
struct GapReport {
  Index dropped_rows = 0;  ///< with Missing::impute, those without any value
  Index filled_cells = 0;
  Index components = 0;  ///< that the cells were filled from
  Index iterations = 0;
  bool converged = true;  ///< false if the cells were still moving at the limit of iterations
};

/// What a fit did, and why.
struct Report {
  BackendKind backend = BackendKind::cpu;
  Solver solver = Solver::automatic;             ///< the one that gave the result
  ElementType precision = ElementType::float32;  ///< of that solver's arithmetic
  std::string reason;                            ///< the last four fields, in words
  Index rank = 0;                                ///< components with a variance above 0
  /// An upper estimate of the largest residual, on the scale of FitOptions::tolerance; see
  /// docs/algorithms.md.
  double max_residual = 0;
  Index products = 0;    ///< vectors that an iterative solver multiplied; 0 for a direct one
  Index peak_bytes = 0;  ///< of the matrices that the fit held at one time, every thread's included
  std::vector<StageTime> stages;
  double seconds = 0;
  BackendChoice backend_choice = BackendChoice::requested;
  std::string gpu_error = {};  ///< with BackendChoice::no_gpu and gpu_failed
  bool solver_was_named = false;
  std::vector<Attempt> attempts = {};  ///< in their order; empty in a model of format 1
  GapReport gaps = {};
};

}  // namespace gpupca
