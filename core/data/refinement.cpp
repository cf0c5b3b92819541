// Squaring hides the small singular values under the rounding errors of the large ones, but still
// separates their span V from the rest. So (A V')' (A V') gives them again, with errors of their
// own size. What V holds of the large directions adds at most error^2 / gap, and only upwards.

#include "core/data/refinement.hpp"

#include <numeric>

#include "core/eigen/ritz.hpp"
#include "core/linalg/orthonormal.hpp"
#include "core/linalg/scaling.hpp"

namespace gpupca::detail {
namespace {

constexpr int kMostRounds = 4;

/// Rotates the vectors V into the eigenvectors of (B V')' (B V'), and returns the values. B V' is
/// formed in V's type, which moves a singular value by about eps times the largest, as the contract
/// allows. Only its cross-product, which squares that range, needs float64.
std::vector<double> rayleigh_ritz(DataMatrix& data, Side side, MutableView span) {
  Workspace& ws = data.workspace();
  const Buffer projected = ws.zeros(ElementType::float64, span.rows, span.rows);
  data.for_each_scores(side, span, [&](MatrixView scores) {
    ws.backend().syrk({ws.copy(scores, ElementType::float64).view().transposed()}, projected);
  });
  RitzPairs within = leading_pairs(ws, projected, span.rows);
  const Buffer rotated = ws.allocate(ElementType::float64, span.rows, span.cols);
  ws.backend().gemm(1, within.vectors, ws.copy(span, ElementType::float64), rotated, false);
  ws.backend().convert({rotated}, span);
  return std::move(within.values);
}

}  // namespace

bool refine_small_pairs(DataMatrix& data, Side side, const Contract& contract, double error,
                        Index used, RitzPairs& pairs) {
  std::vector<double>& values = pairs.values;
  const Index order = std::ssize(values);
  const double top = values[0];
  double leaked = 0;
  for (Index round = 0, settled = 0;; ++round) {
    // A value that is measured as next to 0 is right, however much has leaked into it.
    const auto is_right = [&](double value) {
      return contract.tolerates(error + leaked, value, top) ||
             contract.is_beyond_rank(value + error, top);
    };
    Index first =
        std::find_if_not(values.begin() + settled, values.end(), is_right) - values.begin();
    if (first >= used) return true;
    const double doubtful = values[first] + error;
    while (first > settled && values[first - 1] < 4 * doubtful) --first;
    if (first == settled || round == kMostRounds) return false;

    const std::vector<double> within =
        rayleigh_ritz(data, side, pairs.vectors.rows(first, order - first));
    leaked += squared(error) / (values[first - 1] - doubtful);
    error = fitted::kRefinementError * epsilon_of(ElementType::float64) * within[0];
    for (Index i = first; i < order; ++i)
      values[i] = std::min(within[i - first], values[first - 1]);
    settled = first;
  }
}

void refine_within_span(DataMatrix& data, Side side, Eigenpairs& pairs) {
  pairs.values = rayleigh_ritz(data, side, pairs.vectors);
}

// The null vector z holds d_i = v_i' C z / l_i of each true eigenvector, with C z from the data.
void refine_null_components(DataMatrix& data, const std::vector<double>& values, Index first_null,
                            MutableView components) {
  // Rounding would swamp the d of smaller values, which have been refined and add nothing to A z.
  const Index count = std::count_if(values.begin(), values.end(),
                                    [&](double value) { return value > 1e-14 * values[0]; });
  if (count == 0) return;
  Workspace& ws = data.workspace();
  const MutableView others = components.row_range(0, count);
  const MutableView null = components.row_range(first_null, components.rows - first_null);
  const Buffer image = ws.allocate(null.type, null.rows, null.cols);
  data.implicit_operator({Side::scatter, null.type}).apply(null, image);
  const Buffer overlaps = ws.allocate(null.type, count, null.rows);
  ws.backend().gemm(1, others, image.view().transposed(), overlaps, false);
  scale_rows(ws, overlaps, inverses_of({values.begin(), values.begin() + count}));
  ws.backend().gemm(1, overlaps, null, others, true);
  ws.backend().gemm(-1, overlaps.view().transposed(), others, null, true);
}

double unexplained_squares(DataMatrix& data, MatrixView vectors) {
  Workspace& ws = data.workspace();
  Table sum(1, 1);
  data.for_each_panel(Side::scatter, [&](MutableView panel) {
    project_out(ws, vectors, panel, ws.allocate(vectors.type, panel.rows, vectors.rows));
    const std::vector<double> squares = squared_norms(ws, panel);
    sum(0, 0) += std::accumulate(squares.begin(), squares.end(), 0.0);
  });
  ws.ranks().sum(sum);
  return sum(0, 0);
}

}  // namespace gpupca::detail
