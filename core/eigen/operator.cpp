#include "core/eigen/operator.hpp"

#include "core/runtime/panels.hpp"

namespace gpupca::detail {

Operator formed_operator(Workspace& ws, MatrixView square) {
  return {square.rows, square.type, [&ws, square](MatrixView vectors, MutableView out) {
            ws.backend().symm(vectors, square, out);
          }};
}

namespace {

void apply_chunk(Workspace& ws, const Centered& a, bool fused, MatrixView vectors,
                 MutableView out) {
  Backend& backend = ws.backend();
  if (fused) return backend.apply_scatter(a, vectors, out);
  // Few rows of a matrix that lies by columns would use a fraction of each cache line.
  const bool thin = vectors.rows <= 32 && a.raw.col_stride == 1;
  const Panel panel(ws, a.raw, out.type, thin ? kThinPanelRows : kBlasPanelRows);
  const Buffer scores = ws.allocate(out.type, vectors.rows, panel.capacity());
  panel.walk(a, [&](MatrixView rows, Index first) {
    const MutableView part = scores.corner(vectors.rows, rows.rows);
    backend.gemm(1, vectors, rows.transposed(), part, false);
    backend.gemm(1, part, rows, out, first > 0);
  });
}

}  // namespace

Operator implicit_operator(Workspace& ws, const Side& a, bool fused) {
  const auto apply = [&ws, a, fused](MatrixView vectors, MutableView out) {
    if (a.samples.is_whole())
      return a.walk(ws, [&](const Centered& all) { apply_chunk(ws, all, fused, vectors, out); });
    const Buffer total = ws.zeros(ElementType::float64, out.rows, out.cols);
    a.walk(ws, [&](const Centered& chunk) {
      apply_chunk(ws, chunk, fused, vectors, out);
      ws.backend().accumulate(out, total);
      ws.timer().repeat_report();
    });
    sum_over_ranks(ws, total);
    ws.backend().convert({total}, out);
  };
  return {a.cols(), a.terms.type, apply, true};
}

}  // namespace gpupca::detail
