#include "core/pca/imputation_rank.hpp"

#include "core/base/random.hpp"
#include "core/model/imputation.hpp"
#include "core/pca/results.hpp"

namespace gpupca::detail {
namespace {

constexpr double kHiddenFraction = 0.1;
constexpr Index kEnoughCells = 200'000;  // in the rows that are tested
constexpr Index kLeastRows = 64;

struct HiddenCell {
  Index row, col;  // among the rows that are tested
  double value;
};

void set(MutableView real, Index i, Index j, double value) {
  with_real_type(real.type, [&]<class T>(T) { *real.at<T>(i, j) = static_cast<T>(value); });
}

}  // namespace

ModelParts cross_validated_start(const Context& context, const Collectives& ranks,
                                 const Request& request, std::span<const double> means,
                                 MatrixView gaps, MutableView filled) {
  const Index step =
      std::max<Index>(1, request.data.rows() / std::max(kLeastRows, kEnoughCells / filled.cols));
  Table tested(divide_up(filled.rows, step), filled.cols);
  std::vector<HiddenCell> hidden;
  Random random = Random(request.options.seed).after(request.data.first_row() * filled.cols);
  for (Index i = 0; i < tested.rows(); ++i) {
    for (Index j = 0; j < filled.cols; ++j) {
      const bool is_gap = gaps(i * step, j) != 0;
      const bool hides = random.next() < 2 * kHiddenFraction - 1 && !is_gap;
      tested(i, j) = is_gap || hides ? NAN : filled(i * step, j);
      if (hides) hidden.push_back({i, j, filled(i * step, j)});
    }
  }
  for (const HiddenCell& cell : hidden) set(filled, cell.row * step, cell.col, means[cell.col]);
  ModelParts start = fit_request(context, request, ranks);
  for (const HiddenCell& cell : hidden) set(filled, cell.row * step, cell.col, cell.value);

  Index best = std::min<Index>(1, request.selection.rank_limit() - 1);
  double least = HUGE_VAL;
  for (Index rank = 1; rank < request.selection.rank_limit() && rank <= 3 * best / 2 + 10;
       rank += 1 + rank / 5) {
    start.report.gaps.components = rank;
    Table predicted = tested;
    fill_gaps(context, start, predicted.mutable_view());
    Table error(1, 1);
    for (const auto& [row, col, value] : hidden)
      error(0, 0) +=
          request.data.weight_of(row * step) *
          squared((predicted(row, col) - value) / (start.scale.empty() ? 1 : start.scale[col]));
    ranks.sum(error);
    // More components must earn their place.
    if (!ranks.all(error(0, 0) < 0.99 * least)) continue;
    least = error(0, 0);
    best = rank;
  }
  start.report.gaps.components = best;
  return start;
}

}  // namespace gpupca::detail
