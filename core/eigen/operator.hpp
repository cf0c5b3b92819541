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

/// C is the lower triangle given, which must outlive the operator. The upper one may be
/// overwritten.
inline Operator formed_operator(Workspace& ws, MutableView triangle) {
  Backend& backend = ws.backend();
  return {triangle.rows, triangle.type,
          [&backend, triangle, is_full = backend.mirror(triangle)](MatrixView vectors,
                                                                   MutableView out) {
            is_full ? backend.gemm(1, vectors, triangle, out, false)
                    : backend.symm(vectors, triangle, out);
          }};
}

}  // namespace gpupca::detail
