#pragma once

#include <optional>

#include "core/data/data_profile.hpp"

namespace gpupca::detail {

/// All that the choice of a method depends on, beside the machine.
struct Workload {
  DataProfile data;
  Index count = 0;             ///< eigenpairs to find
  bool count_is_known = true;  ///< false for a fraction of the variance, whose count is a guess
  bool is_tight = false;       ///< the tolerance is that of float64 results
  bool needs_all_values = false;
  /// The vectors that Lanczos was found to need, over the number predicted for face images.
  double slowdown = 1;
  bool is_flat = false;
  bool is_mild = false;           ///< as for fitted::kMildSpectrum
  bool float32_suffices = false;  ///< a sample of the data has shown that
  /// What the data may be rounded to; all 0 if it may not.
  struct Rounding {
    double deviation = 0;  ///< of A's largest feature
    double value_step =
        0;  ///< the step at which one deviation of the error is all that a value allows
    double residual_step = 0;  ///< the largest step that the residuals allow
  } rounding = {};
  std::optional<ProductSpec> kept = {};  ///< a cross-product matrix that an attempt has left
};

/// What the caller and earlier attempts have ruled out.
struct Constraints {
  Solver solver = Solver::automatic;
  ElementType least_precision = ElementType::float32;
  bool allows_rounding = true;   ///< products may round vectors to 16 bits
  bool implicit_lanczos = true;  ///< Lanczos on the data
  bool formed_lanczos = true;    ///< Lanczos on a cross-product matrix
};

/// The backend, and the memory that a method may take.
struct Machine {
  CostModel costs;
  std::vector<ProductKind> products;
  Index memory_limit;
};

/// What a Lanczos run costs, and when it should give way to another method.
struct LanczosBudget {
  Index block = 0;  ///< 0 for a method without Lanczos
  double seconds_per_vector = 0;
  /// The time of the fallback: the next best method that depends less on the spectrum.
  double fallback_seconds = HUGE_VAL;
  double fallback_iterating = 0;  ///< the part of that time which a flat spectrum prolongs too
  /// float64 was chosen in case the spectrum is steep. On a flat one, float32 is worth a new plan.
  bool is_for_a_steep_spectrum = false;
};

/// One way to the components, with estimates of its time and memory.
struct Method {
  Solver solver = Solver::automatic;
  ProductSpec product;
  LanczosBudget lanczos = {};
  ElementType dense_precision = ElementType::float64;  ///< of the dense eigensolver
  double seconds = 0;
  double forming_seconds = 0;    ///< the part of them that goes into the cross-product matrix
  double iterating_seconds = 0;  ///< and into Lanczos
  double bytes = 0;

  [[nodiscard]] bool forms_cross_product() const {
    return solver == Solver::covariance || solver == Solver::gram;
  }
  [[nodiscard]] bool uses_dense_eigensolver() const {
    return forms_cross_product() && lanczos.block == 0;
  }
  [[nodiscard]] bool iterates() const { return solver != Solver::svd && !uses_dense_eigensolver(); }
};

/// A method, and what it was chosen for.
struct Plan {
  Method method;
  Workload workload;
  Constraints constraints;
};

/// How an attempt ended, and what it has shown.
struct Findings {
  Outcome outcome = Outcome::accepted;
  /// Set if Lanczos gave up: these replace the workload's.
  Index count = 0;
  double slowdown = 1;
};

}  // namespace gpupca::detail
