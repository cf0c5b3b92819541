#pragma once

#include <functional>

#include "core/data/samples.hpp"

namespace gpupca::detail {

/// A symmetric positive semi-definite matrix C, known by its products.
struct Operator {
  Index order;
  ElementType type;
  /// out = vectors C.
  std::function<void(MatrixView vectors, MutableView out)> apply;
  bool needs_all_ranks = false;
};

/// C is the lower triangle given, which must outlive the operator.
Operator formed_operator(Workspace& ws, MatrixView square);

/// C = A' A, by two products with each panel of A, or by the backend's apply_scatter if `fused`.
Operator implicit_operator(Workspace& ws, const Side& a, bool fused);

}  // namespace gpupca::detail
