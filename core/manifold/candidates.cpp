// |x - y|^2 = |x|^2 + (|y|^2 - 2 x . y), and only the bracket decides which y is nearest to x.

#include "core/manifold/candidates.hpp"

#include <cmath>

#include "core/linalg/scaling.hpp"
#include "core/runtime/backend_choice.hpp"
#include "core/runtime/panels.hpp"

namespace gpupca::detail {
namespace {

/// One side of the products: its rows in tiles, and their squared norms.
class Tiles {
 public:
  Tiles(Workspace& ws, MatrixView rows, MatrixView terms, ElementType type, Index capacity)
      : ws_(ws),
        rows_(4 * rows.rows * rows.cols * size_of(rows.type) < ws.memory_limit()
                  ? make_resident(ws, rows)
                  : Resident{{}, rows, {}}),
        terms_(terms),
        exact_(type == ElementType::int32),
        panel_(ws, rows, exact_ ? ElementType::uint8 : type,
               Panel::Exactly{is_in_place() ? 0 : std::min(capacity, rows.rows)}) {}

  [[nodiscard]] MatrixView all() const { return rows_.view; }

  [[nodiscard]] MatrixView tile(Index first, Index count) const {
    const MatrixView raw = rows_.view.row_range(first, count);
    return is_in_place() ? raw : MatrixView(panel_.load({raw, terms_}));
  }

  [[nodiscard]] Buffer squared_norms(Index capacity) const {
    const Index total = rows_.view.rows;
    const std::vector<double> origin(total, exact_ ? 128 : 0);
    const Buffer shift = upload(ws_, row_major(origin.data(), 1, total), ElementType::float64);
    const Buffer sums = ws_.allocate(ElementType::float64, 2, total);
    for (Index first = 0; first < total; first += capacity) {
      const Index count = std::min(capacity, total - first);
      ws_.backend().moments(tile(first, count).transposed(), shift.view().col_range(first, count),
                            sums.view().col_range(first, count));
    }
    return ws_.copy(sums.rows(1, 1), ElementType::float64);
  }

 private:
  [[nodiscard]] bool is_in_place() const { return exact_ && ws_.can_read(rows_.view); }

  Workspace& ws_;
  Resident rows_;
  MatrixView terms_;
  bool exact_;
  Panel panel_;
};

Index tile_rows(const Workspace& ws, Index features, ElementType type) {
  const double bytes = to_double(ws.memory_limit()) / 8;
  const double panel =
      std::min(bytes, ws.on_host() ? 0x1p26 : 0x1p29) / to_double(features * size_of(type));
  const double most = ws.on_host() ? 2048 : 16384;
  const auto rows =
      static_cast<Index>(std::min({most, std::sqrt(bytes / to_double(size_of(type))), panel}));
  return rows > 16 ? rows / 16 * 16 : std::max<Index>(rows, 1);
}

Candidates search(Workspace& ws, const Points& samples, MatrixView queries, Index count,
                  ElementType type) {
  Backend& backend = ws.backend();
  const bool exact = type == ElementType::int32;
  const bool mutual = queries.empty();  // then each tile serves its mirror image too
  const MatrixView data = samples.view;
  if (mutual) queries = data;
  const std::vector<double> none(data.cols);
  const Buffer terms =
      exact ? Buffer()
            : upload(ws,
                     centering_terms(samples.mean, none, std::vector(data.cols, samples.unit), type)
                         .view(),
                     type);
  const Index step = tile_rows(ws, data.cols, type);
  const Tiles right(ws, data, terms, type, step);
  const Tiles left(ws, mutual ? right.all() : queries, terms, type, step);
  const Buffer offsets = right.squared_norms(step);

  Table far(queries.rows, count);
  std::fill_n(&far(0, 0), queries.rows * count, HUGE_VAL);
  const Buffer keys = upload(ws, far.view(), ElementType::float64);
  const Buffer indices = ws.zeros(ElementType::int32, queries.rows, count);
  const Buffer buffer = ws.allocate(type, std::min(step, queries.rows), std::min(step, data.rows));
  const auto keep = [&](MatrixView products, Index row, Index col) {
    backend.keep_smallest(products, offsets.view().col_range(col, products.cols), col,
                          keys.rows(row, products.rows), indices.rows(row, products.rows));
  };
  for (Index row = 0; row < queries.rows; row += step) {
    const MatrixView x = left.tile(row, std::min(step, queries.rows - row));
    for (Index col = 0; col < (mutual ? row + 1 : data.rows); col += step) {
      const double fraction = to_double(row) / to_double(queries.rows);
      ws.timer().report(mutual ? squared(fraction) : fraction);
      const MatrixView y =
          mutual && col == row ? x : right.tile(col, std::min(step, data.rows - col));
      const MutableView products = buffer.corner(x.rows, y.rows);
      backend.zero(products);
      if (exact) {
        backend.byte_gemm(x.transposed(), y.transposed(), products);
      } else {
        backend.gemm(1, x, y.transposed(), products, true);
      }
      keep(products, row, col);
      if (mutual && col != row) keep(products.transposed(), col, row);
    }
  }

  Candidates found{download(ws, indices),
                   download(ws, keys),
                   download(ws, mutual ? offsets.view() : left.squared_norms(step).view()).row(0),
                   {}};
  for (Index i = 0; i < queries.rows; ++i) {
    for (Index j = 0; j < count; ++j) found.squares(i, j) += found.norms[i];
    found.norms[i] = std::sqrt(found.norms[i]);
  }
  return found;
}

}  // namespace

Candidates find_candidates(const Context& context, const Points& samples, MatrixView queries,
                           Index count, ElementType type) {
  const MatrixView data = samples.view;
  const auto seconds = [&](const Workspace& ws) {
    const CostModel& costs = ws.costs();
    const double pairs = to_double(data.rows) *
                         (queries.empty() ? to_double(data.rows) / 2 : to_double(queries.rows));
    const std::optional<ProductKind> exact = ws.capabilities().exact_bytes();
    const double rate = type == ElementType::int32 && exact ? exact->rate : costs.gemm_in(type);
    const double bytes =
        to_double(data.rows + queries.rows) * to_double(data.cols * size_of(data.type));
    return pairs * (2 * to_double(data.cols) / rate + 32 / costs.bandwidth) +
           10 * costs.step_seconds + (ws.on_host() ? 0 : bytes / costs.upload);
  };
  Candidates found;
  found.report = run_on_best_backend(context, {}, seconds, [&](Workspace& ws) {
    ws.timer().begin("neighbors");
    found = search(ws, samples, queries, count, type);
    return Report();
  });
  return found;
}

}  // namespace gpupca::detail
