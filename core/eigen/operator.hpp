#pragma once

#include "core/runtime/transfers.hpp"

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
inline Operator formed_operator(Workspace& ws, MatrixView triangle) {
  return {triangle.rows, triangle.type, [&ws, triangle](MatrixView vectors, MutableView out) {
            ws.backend().symm(vectors, triangle, out);
          }};
}

}  // namespace gpupca::detail
