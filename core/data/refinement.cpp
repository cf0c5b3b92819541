// Squaring hides the small singular values under the rounding errors of the large ones, but still
// separates their span V from the rest. So (A V')' (A V') gives them again, with errors of their
// own size. What V holds of the large directions adds at most noise^2 / gap, and only upwards.

#include "core/data/refinement.hpp"

#include <algorithm>

#include "core/data/products.hpp"
#include "core/eigen/ritz.hpp"
#include "core/runtime/panels.hpp"

namespace gpupca::detail {
namespace {

constexpr int kMostRounds = 4;

Buffer scatter_within(Workspace& ws, const Side& a, MatrixView span) {
  Buffer square = ws.zeros(ElementType::float64, span.rows, span.rows);
  a.walk(ws, [&](const Centered& chunk) {
    const Panel panel(ws, chunk.raw, ElementType::float64, kBlasPanelRows);
    const Buffer scores = ws.allocate(ElementType::float64, panel.capacity(), span.rows);
    panel.walk(chunk, [&](MatrixView rows, Index first) {
      ws.backend().gemm(1, rows, span.transposed(), scores.rows(0, rows.rows), false);
      ws.backend().syrk({scores.rows(0, rows.rows)}, square);
      ws.timer().report(to_double(first) / to_double(chunk.rows()));
    });
  });
  return square;
}

/// Turns float64 vectors into the best pairs within their span, and returns the values.
std::vector<double> rayleigh_ritz(Workspace& ws, const Side& a, MutableView span) {
  RitzPairs within = leading_pairs(ws, scatter_within(ws, a, span), span.rows);
  ws.backend().gemm(1, within.vectors, ws.copy(span, span.type), span, false);
  return std::move(within.values);
}

}  // namespace

bool refine_small_pairs(Workspace& ws, const Side& a, const Accuracy& contract, double noise,
                        Index used, RitzPairs& pairs) {
  std::vector<double>& values = pairs.values;
  const Index order = std::ssize(values);
  const double top = values[0];
  double leaked = 0;
  for (Index round = 0, settled = 0;; ++round) {
    // A value that is measured as next to 0 is right, however much has leaked into it.
    const auto is_right = [&](double value) {
      return contract.tolerates(noise + leaked, value, top) ||
             contract.is_beyond_rank(value + noise, top);
    };
    Index first =
        std::find_if_not(values.begin() + settled, values.end(), is_right) - values.begin();
    if (first >= used) return true;
    const double doubtful = values[first] + noise;
    while (first > settled && values[first - 1] < 4 * doubtful) --first;
    if (first == settled || round == kMostRounds) return false;

    const std::vector<double> within =
        rayleigh_ritz(ws, a, pairs.vectors.rows(first, order - first));
    leaked += squared(noise) / (values[first - 1] - doubtful);
    noise = 12 * epsilon_of(ElementType::float64) * within[0];
    for (Index i = first; i < order; ++i)
      values[i] = std::min(within[i - first], values[first - 1]);
    settled = first;
  }
}

void refine_within_span(Workspace& ws, const Side& a, Eigenpairs& pairs) {
  const Buffer span = ws.copy(pairs.vectors, ElementType::float64);
  pairs.values = rayleigh_ritz(ws, a, span);
  ws.backend().convert({span}, pairs.vectors);
}

// The null vector z holds d_i = v_i' C z / l_i of each true eigenvector, with C z from the data.
void refine_null_component(Workspace& ws, const Side& a, const std::vector<double>& values,
                           MutableView components) {
  // Rounding would swamp the d of smaller values, which have been refined and add nothing to A z.
  const Index count = std::count_if(values.begin(), values.end(),
                                    [&](double value) { return value > 1e-14 * values[0]; });
  if (count == 0) return;
  const MutableView others = components.row_range(0, count);
  const MutableView null = components.row_range(components.rows - 1, 1);
  const Buffer image = ws.allocate(null.type, 1, null.cols);
  implicit_operator(ws, a, false).apply(null, image);
  const Buffer shares = ws.allocate(null.type, count, 1);
  ws.backend().gemm(1, others, image.view().transposed(), shares, false);
  scale_rows(ws, shares, inverses_of({values.begin(), values.begin() + count}));
  ws.backend().gemm(1, shares, null, others, true);
  ws.backend().gemm(-1, shares.view().transposed(), others, null, true);
}

}  // namespace gpupca::detail
