#pragma once

#include <optional>

#include "core/base/arithmetic.hpp"

namespace gpupca::detail {

/// The accuracy contract of docs/algorithms.md, as tests on eigenvalues l = s^2, the largest `top`.
class Contract {
 public:
  /// Throws InputError unless the tolerance, if any, lies between 0 and 1.
  Contract(ElementType result, std::optional<double> tolerance);

  [[nodiscard]] ElementType result_type() const { return result_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] double orthonormality() const { return orthonormality_; }
  /// Whether an iteration needs markedly more steps than for float32.
  [[nodiscard]] bool is_tight() const { return tolerance_ < 1e-5; }
  /// Whether the tolerance leaves room for vectors rounded to 16 bits.
  [[nodiscard]] bool allows_rounded_vectors() const;

  /// The error allowed in a singular value.
  [[nodiscard]] double value_tolerance(double value, double top) const;
  /// Whether a Ritz pair is good enough. `gap` is its distance from the first value left out.
  [[nodiscard]] bool converged(double value, double residual, double gap, double top) const;
  /// Whether this error in an eigenvalue is within half its tolerance.
  [[nodiscard]] bool tolerates(double error, double value, double top) const;
  [[nodiscard]] bool is_beyond_rank(double value, double top) const;
  /// A residual on the scale of the tolerance.
  [[nodiscard]] double relative_residual(double value, double residual, double top) const;

 private:
  ElementType result_;
  double default_tolerance_;
  double tolerance_;
  double relative_error_;
  double value_floor_;
  double rank_floor_;
  double orthonormality_;
};

}  // namespace gpupca::detail
