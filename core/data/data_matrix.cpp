#include "core/data/data_matrix.hpp"

#include "core/data/cross_product_sum.hpp"

namespace gpupca::detail {
namespace {

/// out = vectors b' b.
void apply_block(Workspace& ws, const Centered& b, const ProductKind& kind, MatrixView vectors,
                 MutableView out) {
  Backend& backend = ws.backend();
  if (kind.operation == Operation::fused) return backend.apply_scatter(b, vectors, out);
  // Few rows of a matrix that lies by columns would use a fraction of each cache line.
  const bool thin = vectors.rows <= 32 && b.raw.col_stride == 1;
  const Panel panel(ws, b.raw, out.type, thin ? kThinPanelRows : kBlasPanelRows);
  const Buffer scores = ws.allocate(out.type, vectors.rows, panel.capacity());
  panel.walk(b, [&](MatrixView rows, Index first) {
    const MutableView part = scores.corner(vectors.rows, rows.rows);
    backend.gemm(1, vectors, rows.transposed(), part, false);
    backend.gemm(1, part, rows, out, first > 0);
  });
}

}  // namespace

Operator DataMatrix::implicit_operator(const ProductSpec& spec) {
  const auto apply = [this, spec, is_one_block = profile().is_local()](MatrixView vectors,
                                                                       MutableView out) {
    const Buffer total =
        is_one_block ? Buffer() : ws_.zeros(ElementType::float64, out.rows, out.cols);
    for_each_block(spec.side, spec.precision, [&](const Centered& block) {
      apply_block(ws_, block, spec.kind, vectors, out);
      if (is_one_block) return;
      ws_.backend().accumulate(out, total);
      ws_.timer().repeat_report();
    });
    if (is_one_block) return;
    sum_over_ranks(ws_, total);
    ws_.backend().convert({total}, out);
  };
  return {block_shape(spec.side).cols, spec.precision, apply, true};
}

Buffer DataMatrix::cross_product(const ProductSpec& spec) {
  CrossProductSum sum(ws_, block_shape(spec.side), spec.kind);
  for_each_block(spec.side, spec.precision, [&](const Centered& block) { sum.add(block); });
  Buffer matrix = std::move(sum).finish();
  return matrix.view().type == spec.precision ? std::move(matrix)
                                              : ws_.copy(matrix, spec.precision);
}

void DataMatrix::for_each_panel(Side side, const std::function<void(MutableView)>& visit) {
  for_each_block(side, ElementType::float64, [&](const Centered& block) {
    Panel(ws_, block.raw, ElementType::float64, kBlasPanelRows)
        .walk(block, [&](MutableView panel, Index first) {
          visit(panel);
          ws_.timer().report(to_double(first) / to_double(block.rows()));
        });
  });
}

}  // namespace gpupca::detail
