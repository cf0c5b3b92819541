#pragma once

#include "core/data/dense_data.hpp"
#include "core/eigen/accuracy.hpp"
#include "core/eigen/selection.hpp"
#include "core/plan/planner.hpp"

namespace gpupca::detail {

/// What the caller asks of a decomposition, checked against the data's shape.
struct Request {
  /// `result` is by default that of the data's type.
  Request(Samples samples, Preparation steps, const SvdOptions& options,
          std::optional<ElementType> result = {});
  Request(Samples samples, const FitOptions& options, std::optional<ElementType> result = {});
  /// Of a summary, which must outlive the request.
  Request(const Summary& summed, const FitOptions& options, ElementType result);

  /// The workload and its constraints, as far as they are known before the data is read.
  [[nodiscard]] Workload workload() const;
  [[nodiscard]] Constraints constraints() const;
  /// Whether the host is done with it in about the time that a forecast would take.
  [[nodiscard]] bool is_tiny() const {
    return data.is_whole() && data.rows() * data.cols() <= 4096;
  }

  Samples data;
  const Summary* summary = nullptr;
  MatrixView output;  ///< the caller's memory for a result, if any
  Preparation preparation;
  Solver solver;
  std::uint64_t seed;
  Accuracy contract;
  Selection selection;
};

/// What a summary holds for results of this type.
inline Form summary_form(ElementType result) {
  return result == ElementType::float64 ? Form::factor : Form::scatter;
}

/// Throws InputError unless data of this shape can be decomposed.
void require_shape(Index rows, Index cols, Preparation preparation);

}  // namespace gpupca::detail
