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

// Panels cut the longer side, so that they are small and the vectors are not read too often.
void add_products(Workspace& ws, const Centered& b, MatrixView vectors, MutableView out,
                  const std::function<void(double)>& report) {
  if (ws.capabilities().centers_in_products && (vectors.rows > 32 || lies_by_columns(b.raw))) {
    // Calls of about a tenth of a second, so that the fit can be cancelled between them.
    const double operations = 2 * to_double(vectors.rows + 16) * to_double(b.rows());
    const Index step = round_up(1 + static_cast<Index>(0.1 * ws.costs().gemm / operations), 256);
    for (Index first = 0; first < b.cols(); first += step) {
      const Index count = std::min(step, b.cols() - first);
      ws.backend().centered_gemm({vectors.col_range(first, count)},
                                 b.col_range(first, count).transposed(), out);
      report(to_double(first) / to_double(b.cols()));
    }
    return;
  }
  const bool by_rows = b.rows() >= b.cols();
  const Centered tall = by_rows ? b : b.transposed();
  Panel(ws, tall.raw, vectors.type, kBlasPanelRows).walk(tall, [&](MatrixView panel, Index first) {
    if (by_rows) {
      ws.backend().gemm(1, vectors, panel.transposed(), out.col_range(first, panel.rows), true);
    } else {
      ws.backend().gemm(1, vectors.col_range(first, panel.rows), panel, out, true);
    }
    report(to_double(first) / to_double(tall.rows()));
  });
}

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

CrossProduct DataMatrix::cross_product(const ProductSpec& spec) {
  CrossProductSum sum(ws_, block_shape(spec.side), spec.kind);
  for_each_block(spec.side, spec.precision, [&](const Centered& block) { sum.add(block); });
  Buffer matrix = std::move(sum).finish();
  if (matrix.view().type != spec.precision) matrix = ws_.copy(matrix, spec.precision);
  return {std::move(matrix), spec};
}

void DataMatrix::for_each_scores(Side side, MatrixView vectors,
                                 const std::function<void(MatrixView)>& visit) {
  const Index step =
      panel_rows(ws_.costs(), ws_.memory_limit(), 12 * vectors.rows, 8 * kBlasPanelRows);
  for_each_block(side, vectors.type, [&](const Centered& block) {
    for (Index first = 0; first < block.rows(); first += step) {
      const Centered rows = block.row_range(first, std::min(step, block.rows() - first));
      const Buffer scores = ws_.zeros(vectors.type, vectors.rows, rows.rows());
      add_products(ws_, rows, vectors, scores, [&](double /*fraction*/) {
        ws_.timer().report(to_double(first) / to_double(block.rows()));
      });
      visit(scores);
    }
  });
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
