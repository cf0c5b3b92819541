#pragma once

#include <vector>

#include "core/runtime/transfers.hpp"
#include "gpupca/model.hpp"

namespace gpupca::detail {

/// A model's operands in a backend's memory, and the steps that take a panel of rows through them.
/// The caller's views have been checked against the model and are not empty.
class Projection {
 public:
  /// `components` are the model's, in the backend's memory; `type` is that of the arithmetic.
  Projection(Workspace& ws, const ModelParts& model, MatrixView components, ElementType type);

  void transform(MatrixView data, MutableView out);
  void inverse_transform(MatrixView scores, MutableView out);
  void reconstruct(MatrixView data, MutableView out);

  struct Distances {
    std::vector<double> off_span;  ///< each sample's squared distance from the components' span
    std::vector<double> weighted;  ///< the sum of (score * weight)^2
  };
  /// Either part stays empty unless it is asked for: by `off_span`, or by k weights.
  Distances distances(MatrixView data, bool off_span, const std::vector<double>* weights);

 private:
  /// What a walk hands on: rows = the input less `terms`, scores = rows V', or both.
  enum class Wants { rows, scores, both };

  /// Calls visit(rows, scores, first row) for each panel. Scores that are not wanted are the rows
  /// themselves; rows that are not wanted may have no columns.
  template <class Visit>
  void walk(MatrixView input, MatrixView terms, Wants wants, const Visit& visit);

  /// A walk that writes compute(rows, scores) of each panel to `out`, through the `uncentering`
  /// terms if there are any. Throws InputError unless every result is finite.
  template <class Compute>
  void map(MatrixView input, MatrixView terms, Wants wants, MatrixView uncentering, MutableView out,
           const Compute& compute);
  /// Throws InputError for the input's first NaN or infinity, or else for results beyond `type`.
  [[noreturn]] void refuse(MatrixView input, ElementType type);

  /// out = scores V.
  void expand(MatrixView scores, MutableView out);
  void scale_columns(MutableView scores, MatrixView terms);

  Buffer centering_terms();
  Buffer uncentering_terms();
  /// Divide each score by its deviation, or multiply; 0 beyond the rank. Empty without whitening.
  Buffer whitening_terms(bool undo);

  Workspace& ws_;
  const ModelParts& model_;
  ElementType type_;
  MatrixView components_;
  Buffer widened_;
};

/// Each component's standard deviation. Unlike its variance, it cannot underflow.
std::vector<double> score_deviations(const ModelParts& model);

}  // namespace gpupca::detail
