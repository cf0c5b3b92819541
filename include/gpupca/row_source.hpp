#pragma once

#include <functional>
#include <span>

#include "gpupca/context.hpp"
#include "gpupca/matrix.hpp"

namespace gpupca {

/// A matrix that is read a chunk of rows at a time, as often as need be.
struct RowSource {
  ElementType type = ElementType::float32;
  Index rows = 0;
  Index cols = 0;
  /// Gives the rows from `first` on, as many as `buffer` has. It either fills `buffer`, which is
  /// row-major without gaps, and returns it, or returns a view of its own host memory that lasts
  /// until the next call. A pass starts at row 0 and goes down in order, on the calling thread.
  std::function<MatrixView(Index first, MutableView buffer)> read = {};
  /// Roughly how fast that is. The slower, the more arithmetic a fit spends on saving a pass.
  double bytes_per_second = 1e9;
  /// Whether `read` may also start at any row, so that a few rows need no whole pass.
  bool can_seek = false;
};

/// One pass: visit(chunk, its first row). A chunk takes at most an eighth of the context's memory
/// limit, or is a single row.
GPUPCA_API void for_each_chunk(const Context& context, const RowSource& source,
                               const std::function<void(MatrixView, Index)>& visit);

/// All of the source in memory. Throws MemoryError if that is beyond the context's limit.
GPUPCA_API Matrix read_all(const Context& context, const RowSource& source);

/// These rows of the source, in the order given. Throws InputError for a row that it lacks.
GPUPCA_API Matrix gather_rows(const Context& context, const RowSource& source,
                              std::span<const Index> rows);

/// The source of what map(some rows of `source`, the number of the first, out) writes to `out`.
GPUPCA_API RowSource mapped(const Context& context, RowSource source, ElementType type, Index cols,
                            std::function<void(MatrixView, Index, MutableView)> map);

/// The source of a view of host memory.
GPUPCA_API RowSource source_of(MatrixView view);

}  // namespace gpupca
