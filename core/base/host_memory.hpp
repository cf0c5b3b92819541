#pragma once

#include "core/base/detail.hpp"
#include "gpupca/context.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail {

/// Memory aligned to 64 bytes, on huge pages if large, to be freed by std::free. Throws
/// MemoryError.
void* allocate_host(Index bytes);

/// out = in, between any types and layouts, on this thread.
void copy_on_host(MatrixView in, MutableView out);

/// The size of a matrix. Throws MemoryError if it is beyond 64 bits.
Index matrix_bytes(ElementType type, Index rows, Index cols);

/// Throws MemoryError: always, or if `needed` bytes are more than `limit`.
[[noreturn]] void refuse_memory(double needed, Index limit);
inline void require_memory(double needed, Index limit) {
  if (!(needed <= static_cast<double>(limit))) refuse_memory(needed, limit);
}

}  // namespace gpupca::detail
