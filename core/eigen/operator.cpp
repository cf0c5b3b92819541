#include "core/eigen/operator.hpp"

#include "core/runtime/panels.hpp"

namespace gpupca {

Operator formed_operator(Job& job, MatrixView square) {
  return {square.rows, square.type, [&job, square](MatrixView vectors, MutableView out) {
            job.backend().symm(vectors, square, out);
          }};
}

namespace {

void apply_chunk(Job& job, const Centered& a, bool fused, MatrixView vectors, MutableView out) {
  Backend& backend = job.backend();
  if (fused) return backend.apply_scatter(a, vectors, out);
  // Few rows of a matrix that lies by columns would use a fraction of each cache line.
  const bool thin = vectors.rows <= 32 && a.raw.col_stride == 1;
  const Panel panel(job, a.raw, out.type, thin ? kThinPanelRows : kBlasPanelRows);
  const Buffer scores = job.allocate(out.type, vectors.rows, panel.capacity());
  panel.walk(a, [&](MatrixView rows, Index first) {
    const MutableView part = scores.corner(vectors.rows, rows.rows);
    backend.gemm(1, vectors, rows.transposed(), part, false);
    backend.gemm(1, part, rows, out, first > 0);
  });
}

}  // namespace

Operator implicit_operator(Job& job, const Side& a, bool fused) {
  const auto apply = [&job, a, fused](MatrixView vectors, MutableView out) {
    if (a.samples.is_whole())
      return a.walk(job, [&](const Centered& all) { apply_chunk(job, all, fused, vectors, out); });
    const Buffer total = job.zeros(ElementType::float64, out.rows, out.cols);
    a.walk(job, [&](const Centered& chunk) {
      apply_chunk(job, chunk, fused, vectors, out);
      job.backend().accumulate(out, total);
      job.repeat_progress();
    });
    job.sum_over_ranks(total);
    job.backend().convert({total}, out);
  };
  return {a.cols(), a.terms.type, apply, true};
}

}  // namespace gpupca
