#pragma once

#include "gpupca/matrix.hpp"
#include "gpupca/row_source.hpp"

namespace gpupca::detail {

/// The rows of `row_bytes` in one chunk.
Index chunk_rows(Index memory_limit, Index row_bytes);

/// Throws InputError for a negative size, or if there is no function to read with.
void require_valid_source(const RowSource& source);

/// RowSource::read, with what it returns checked.
MatrixView read_rows(const RowSource& source, Index first, MutableView buffer);

/// One pass, into a host matrix of the source's shape and of any type.
void read_into(const Context& context, const RowSource& source, MutableView out);

/// Reads a source's chunks into one piece of memory.
class ChunkReader {
 public:
  ChunkReader(RowSource source, Index memory_limit);

  [[nodiscard]] const RowSource& source() const { return source_; }
  /// It has contiguous rows and lasts until the next call. The last chunk is not read again.
  MatrixView chunk_at(Index first);
  void walk(const std::function<void(MatrixView, Index)>& visit);

 private:
  RowSource source_;
  Matrix buffer_;
  MatrixView last_;
  Index last_first_ = -1;
};

}  // namespace gpupca::detail
