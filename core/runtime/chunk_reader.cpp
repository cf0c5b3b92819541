#include "core/runtime/chunk_reader.hpp"

#include <algorithm>

#include "core/backend/backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca {

Index detail::chunk_rows(Index memory_limit, Index row_bytes) {
  const Index bytes = std::min(Index{32} << 20, memory_limit / 8);
  return std::max<Index>(1, bytes / std::max<Index>(row_bytes, 1));
}

void detail::require_valid_source(const RowSource& source) {
  if (source.rows < 0 || source.cols < 0)
    throw InputError(text("the source has a negative size: ", source.rows, " x ", source.cols));
  if (!source.read && source.rows > 0) throw InputError("the source has no read function");
  if (!(source.bytes_per_second > 0)) throw InputError("the source's speed must be above 0");
}

MatrixView detail::read_rows(const RowSource& source, Index first, MutableView buffer) {
  const MatrixView rows = source.read(first, buffer);
  if (rows.rows != buffer.rows || rows.cols != buffer.cols || rows.type != buffer.type ||
      rows.memory != Memory::host) {
    throw InputError(text("the source gave ", rows.rows, " x ", rows.cols, " ", name_of(rows.type),
                          " at row ", first, ", not ", buffer.rows, " x ", buffer.cols, " ",
                          name_of(buffer.type), " in host memory"));
  }
  require_valid_view(rows, "the source's chunk");
  return rows;
}

ChunkReader::ChunkReader(RowSource source, Index memory_limit) : source_(std::move(source)) {
  require_valid_source(source_);
  const Index rows = chunk_rows(memory_limit, matrix_bytes(source_.type, 1, source_.cols));
  buffer_ = Matrix(source_.type, std::min(rows, source_.rows), source_.cols);
}

MatrixView ChunkReader::chunk_at(Index first) {
  if (first == last_first_) return last_;
  last_first_ = -1;
  const MutableView buffer =
      buffer_.mutable_view().row_range(0, std::min(buffer_.rows(), source_.rows - first));
  last_ = read_rows(source_, first, buffer);
  if (!has_contiguous_rows(last_)) {
    copy_on_host(last_, buffer);
    last_ = buffer;
  }
  last_first_ = first;
  return last_;
}

void ChunkReader::walk(const std::function<void(MatrixView, Index)>& visit) {
  for (Index first = 0; first < source_.rows; first += buffer_.rows())
    visit(chunk_at(first), first);
}

void for_each_chunk(const Context& context, const RowSource& source,
                    const std::function<void(MatrixView, Index)>& visit) {
  ChunkReader(source, context.memory_limit()).walk([&](MatrixView chunk, Index first) {
    context.report({"streaming", to_double(first) / to_double(source.rows)});
    visit(chunk, first);
  });
}

void detail::read_into(const Context& context, const RowSource& source, MutableView out) {
  for_each_chunk(context, source, [&](MatrixView chunk, Index first) {
    copy_on_host(chunk, out.row_range(first, chunk.rows));
  });
}

Matrix read_all(const Context& context, const RowSource& source) {
  require_valid_source(source);
  require_memory(to_double(matrix_bytes(source.type, source.rows, source.cols)),
                 context.memory_limit());
  Matrix all(source.type, source.rows, source.cols);
  read_into(context, source, all.mutable_view());
  return all;
}

Matrix gather_rows(const Context& context, const RowSource& source, std::span<const Index> rows) {
  require_valid_source(source);
  for (const Index row : rows) {
    if (row < 0 || row >= source.rows) throw InputError(text("the data has no row ", row));
  }
  Matrix gathered(source.type, std::ssize(rows), source.cols);
  const auto place = [&](Index i) { return gathered.mutable_view().row_range(i, 1); };
  if (source.can_seek) {
    Matrix buffer(source.type, 1, source.cols);
    for (Index i = 0; i < gathered.rows(); ++i)
      copy_on_host(read_rows(source, rows[i], buffer.mutable_view()), place(i));
    return gathered;
  }
  for_each_chunk(context, source, [&](MatrixView chunk, Index first) {
    for (Index i = 0; i < gathered.rows(); ++i) {
      if (rows[i] >= first && rows[i] < first + chunk.rows)
        copy_on_host(chunk.row_range(rows[i] - first, 1), place(i));
    }
  });
  return gathered;
}

RowSource mapped(const Context& context, RowSource source, ElementType type, Index cols,
                 std::function<void(MatrixView, Index, MutableView)> map) {
  require_valid_source(source);
  const Index step = chunk_rows(context.memory_limit(), matrix_bytes(source.type, 1, source.cols));
  RowSource result{type, source.rows, cols, {}, source.bytes_per_second, source.can_seek};
  result.read = [step, source = std::move(source), map = std::move(map)](Index first,
                                                                         MutableView out) {
    Matrix buffer(source.type, std::min(step, out.rows), source.cols);
    for (Index done = 0; done < out.rows; done += step) {
      const Index count = std::min(step, out.rows - done);
      map(read_rows(source, first + done, buffer.mutable_view().row_range(0, count)), first + done,
          out.row_range(done, count));
    }
    return MatrixView(out);
  };
  return result;
}

RowSource source_of(MatrixView view) {
  return {view.type,
          view.rows,
          view.cols,
          [view](Index first, MutableView buffer) { return view.row_range(first, buffer.rows); },
          1e10,
          true};
}

}  // namespace gpupca
