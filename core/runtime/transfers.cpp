#include "core/runtime/transfers.hpp"

#include "core/base/host_memory.hpp"

namespace gpupca::detail {

Resident allocate_like(Workspace& ws, MatrixView like) {
  const bool by_columns = lies_by_columns(like);
  Buffer copy = by_columns ? ws.allocate(like.type, like.cols, like.rows)
                           : ws.allocate(like.type, like.rows, like.cols);
  const MutableView view = by_columns ? copy.view().transposed() : copy.view();
  return {std::move(copy), view, view};
}

Resident make_resident(Workspace& ws, MatrixView callers) {
  if (ws.can_read(callers)) return {{}, callers, {}};
  Resident resident = allocate_like(ws, callers);
  copy_in(ws, callers, resident.writable);
  return resident;
}

void convert(Workspace& ws, const Centered& in, MutableView out) {
  ws.backend().convert({make_resident(ws, in.raw).view, in.terms, in.features_are_rows, in.roots},
                       out);
}

void copy_in(Workspace& ws, MatrixView callers, MutableView out) {
  if (callers.empty()) return;
  if (ws.can_read(callers)) return ws.backend().convert({callers}, out);
  if (!has_contiguous_rows(out)) return copy_in(ws, callers.transposed(), out.transposed());
  if (callers.type == out.type && has_contiguous_rows(callers))
    return ws.backend().upload(callers, out);
  const Index panel = std::max<Index>(1, ws.costs().panel_bytes / (out.cols * size_of(out.type)));
  for (Index first = 0; first < out.rows; first += panel) {
    const Matrix packed(callers.row_range(first, std::min(panel, out.rows - first)), out.type);
    ws.backend().upload(packed, out.row_range(first, packed.rows()));
  }
}

void copy_out(Workspace& ws, MatrixView in, MutableView callers) {
  if (in.empty()) return;
  if (ws.can_read(callers)) return ws.backend().convert({in}, callers);
  if (lies_by_columns(callers) && has_contiguous_rows(callers.transposed()))
    return copy_out(ws, in.transposed(), callers.transposed());
  if (in.type != callers.type || !has_contiguous_rows(in))
    return copy_out(ws, ws.copy(in, callers.type), callers);
  if (has_contiguous_rows(callers)) return ws.backend().download(in, callers);
  Matrix packed(in.type, in.rows, in.cols);
  ws.backend().download(in, packed.mutable_view());
  copy_on_host(packed, callers);
}

Buffer upload(Workspace& ws, MatrixView callers, ElementType type) {
  Buffer buffer = ws.allocate(type, callers.rows, callers.cols);
  copy_in(ws, callers, buffer);
  return buffer;
}

Table download(Workspace& ws, MatrixView in) {
  Table table(in.rows, in.cols);
  download(ws, in, table.mutable_view());
  return table;
}

void download(Workspace& ws, MatrixView in, MutableView host) {
  in.memory == Memory::host ? copy_on_host(in, host) : copy_out(ws, in, host);
}

// In bands of rows, which bounds the host's copy and leaves out most of an upper triangle.
void sum_over_ranks(Workspace& ws, MutableView matrix, bool symmetric) {
  if (ws.ranks().is_alone() || matrix.empty()) return;
  const Index most_rows = std::max<Index>(1, (Index{1} << 19) / matrix.cols);
  const Index step = symmetric ? std::min(most_rows, 32 + matrix.rows / 32) : most_rows;
  for (Index first = 0; first < matrix.rows; first += step) {
    const Index count = std::min(step, matrix.rows - first);
    const MutableView band =
        matrix.row_range(first, count).col_range(0, symmetric ? first + count : matrix.cols);
    Table sum = download(ws, band);
    ws.ranks().sum(sum);
    copy_in(ws, sum.view(), band);
  }
}

Buffer broadcast_matrix(Workspace& ws, MatrixView matrix, int root) {
  MatrixView shape = matrix;
  ws.ranks().broadcast(shape, root);
  Matrix host(shape.type, shape.rows, shape.cols);
  if (ws.ranks().rank() == root) copy_out(ws, matrix, host.mutable_view());
  ws.ranks().broadcast_entries(host.mutable_view(), root);
  return upload(ws, host, shape.type);
}

}  // namespace gpupca::detail
