#pragma once

#include "core/data/summary_data.hpp"
#include "core/eigen/accuracy.hpp"
#include "core/eigen/selection.hpp"
#include "core/plan/plan.hpp"

namespace gpupca::detail {

/// What the caller asks of a fit, checked against the data's shape.
struct Request {
  /// `result` is the type of the results; by default, that of the data's type.
  Request(Samples samples, Preparation steps, const FitOptions& options,
          std::optional<ElementType> result = {});
  /// A PCA: it centers, unless the options say otherwise.
  Request(Samples samples, const FitOptions& options, std::optional<ElementType> result = {});
  /// The same for a summary, which must outlive the request.
  Request(const Summary& summed, const FitOptions& options, ElementType result);

  /// The data's profile, as far as it is known before the data is read.
  [[nodiscard]] DataProfile profile() const;
  [[nodiscard]] Workload workload(const DataProfile& profile) const;
  [[nodiscard]] Constraints constraints() const;
  /// Whether the host is done with it in about the time that a forecast would take.
  [[nodiscard]] bool is_tiny() const {
    return data.profile().is_local() && data.rows() * data.cols() <= 4096;
  }

  Samples data;
  const Summary* summary = nullptr;
  Preparation preparation;
  FitOptions options;
  Contract contract;
  Selection selection;
  /// Set for an SVD: gives the n x k memory for the left singular vectors, once k is known.
  std::function<MutableView(Index k)> left_vectors = {};
  MatrixView output;  ///< that memory if it is the caller's, since it has a say in the backend
};

}  // namespace gpupca::detail
