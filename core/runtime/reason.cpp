#include "core/runtime/reason.hpp"

#include "core/base/text.hpp"

namespace gpupca::detail {
namespace {

// Each is in its enumeration's order.
constexpr std::array kChoicePhrases = {"as requested",
                                       "where the data is",
                                       "as the job is too short to look for a GPU",
                                       "as there is no GPU: ",
                                       "estimated as faster",
                                       "as the GPU failed: ",
                                       "with a matrix for each thread",
                                       "in a batch, with any further attempt on the cpu"};
constexpr std::array kOutcomePhrases = {"",
                                        "",
                                        ", and the smallest values again from the data",
                                        ", and the values again from the data",
                                        "; the singular values span too wide a range for that, so ",
                                        "; rounding to integers was too coarse, so ",
                                        "; the first rows were too far from the mean, so again ",
                                        "; the spectrum is flat, so ",
                                        "; the fraction takes more components than expected, so ",
                                        "; it converged too slowly, so "};

std::string describe(const Attempt& attempt) {
  const std::string_view precision = name_of(attempt.precision);
  if (attempt.outcome == Outcome::nothing_to_solve) return "there is nothing to solve";
  if (attempt.solver == Solver::svd) return text("QR, then an SVD of order ", attempt.order);
  if (attempt.solver == Solver::randomized) return text("subspace iteration in ", precision);
  const std::string lanczos = text("Lanczos in ", precision, " with blocks of ", attempt.block);
  if (attempt.solver == Solver::lanczos) return lanczos + " on the data";
  const std::string_view arithmetic =
      attempt.arithmetic == Arithmetic::exact_integer  ? "exact integer"
      : attempt.arithmetic == Arithmetic::rounded_data ? "16-bit integer"
                                                       : precision;
  return text("the ", arithmetic, attempt.gram_side ? " Gram" : " scatter", " matrix of order ",
              attempt.order, ", then ", attempt.block == 0 ? "a dense eigensolver" : lanczos);
}

}  // namespace

std::string describe_backend(const Report& report) {
  return text(name_of(report.backend), ", ",
              kChoicePhrases.at(static_cast<int>(report.backend_choice)), report.gpu_error);
}

std::string describe_fit(const Report& report) {
  std::string reason = describe_backend(report) +
                       (report.solver_was_named ? "; the solver named: " : "; estimated fastest: ");
  for (const Attempt& attempt : report.attempts)
    reason += describe(attempt) + kOutcomePhrases.at(static_cast<int>(attempt.outcome));
  return reason;
}

}  // namespace gpupca::detail
