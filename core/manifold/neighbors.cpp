// Rounded products only shortlist neighbors. Their distances are then measured directly, and a
// bound on the rounding shows whether any other sample could be as near. If so, the search is
// repeated in float64, and at last by measuring every distance.

#include "core/manifold/neighbors.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/backend/host_backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/narrow.hpp"
#include "core/eigen/accuracy.hpp"
#include "core/manifold/candidates.hpp"

namespace gpupca {
namespace {

constexpr Index kSpareCandidates = 8;

double sum_of_squared(MatrixView row) {
  const double* entries = row.at<double>();
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (Index j = 0; j < row.cols; ++j) sum += entries[j] * entries[j];
  return sum;
}

class Search {
 public:
  Search(const Context& context, const Points& samples, const Points* queries, Index count)
      : context_(context),
        samples_(samples),
        mutual_(queries == nullptr),
        queries_(mutual_ ? samples.view : queries->view),
        found_{count, std::vector<Index>(queries_.rows * count),
               std::vector<double>(queries_.rows * count)},
        open_(indices_below(queries_.rows)) {}

  Neighbors run(Report& report) && {
    const auto both = [&](const auto& test) {
      return test(samples_.view.type) && test(queries_.type);
    };
    if (both([](ElementType type) { return type == ElementType::uint8; }) &&
        queries_.cols <= kMaxByteDepth && make_host_backend(1)->capabilities().exact_bytes()) {
      report = shortlist(ElementType::int32);
    } else if (both(
                   [](ElementType type) { return result_type_of(type) == ElementType::float32; }) &&
               std::abs(std::ilogb(samples_.unit)) < 50) {
      report = shortlist(ElementType::float32);
    } else {
      report = shortlist(ElementType::float64);
    }
    if (report.attempts[0].precision == ElementType::float32 && !open_.empty())
      report.attempts.push_back(shortlist(ElementType::float64).attempts[0]);
    std::vector<Index> all = indices_below(open_.empty() ? 0 : samples_.view.rows);
    measure(samples_.view.rows,
            [&](Index i, Differences& differences) { choose(open_[i], all, differences); });
    return std::move(found_);
  }

 private:
  using Ranking = std::vector<std::pair<double, Index>>;

  template <class Task>
  void measure(Index candidates, const Task& task) {
    for_row_ranges(context_, "distances", std::ssize(open_),
                   8 * to_double(candidates) * to_double(queries_.cols + 50),
                   [&](Index first, Index count) {
                     Differences differences(samples_.view, samples_.unit, 1);
                     for (Index i = first; i < first + count; ++i) task(i, differences);
                   });
  }

  /// Settles the open queries that products in this type can.
  Report shortlist(ElementType type) {
    const Index total = samples_.view.rows;
    const Index spare = type == ElementType::int32 ? 0 : kSpareCandidates;
    const Index count = std::min(total, found_.count + (mutual_ ? 1 : 0) + spare);
    const bool all_open = std::ssize(open_) == queries_.rows;
    Matrix some(queries_.type, all_open ? 0 : std::ssize(open_), queries_.cols);
    for (Index i = 0; i < some.rows(); ++i)
      copy_on_host(queries_.row_range(open_[i], 1), some.mutable_view().row_range(i, 1));
    Candidates candidates = find_candidates(
        context_, samples_, all_open && !mutual_ ? queries_ : some.view(), count, type);
    measure(spare + 1, [&](Index i, Differences& differences) {
      const std::vector<double> row = candidates.indices.row(i);
      const std::vector<Index> indices(row.begin(), row.end());
      if (type == ElementType::int32) {
        Ranking ranking;
        for (Index j = 0; j < count; ++j)
          ranking.emplace_back(candidates.squares(i, j), indices[j]);
        keep(open_[i], std::move(ranking), 1);
      } else {
        // Any sample as near as the last one chosen lies within `reach` of the origin.
        const double last = choose(open_[i], indices, differences);
        const double reach = 2 * candidates.norms[i] + std::sqrt(last);
        const double error =
            to_double(queries_.cols + 8) * epsilon_of(type) / 2 * squared(reach) +
            (type == ElementType::float32 ? 1e-36 : 1e-300) * to_double(queries_.cols);
        if (count < total && !(candidates.squares(i, count - 1) - error > last)) return;
      }
      open_[i] = -1;
    });
    std::erase(open_, -1);
    const bool is_exact = type == ElementType::int32;
    candidates.report.attempts = {
        {Solver::gram, true, total, result_type_of(type),
         is_exact ? Arithmetic::exact_integer : Arithmetic::floating_point, 0,
         open_.empty() ? Outcome::accepted : Outcome::precision_too_low}};
    return candidates.report;
  }

  /// Keeps the nearest of these samples, and returns the last one's squared distance in units.
  double choose(Index query, std::span<const Index> indices, Differences& differences) {
    differences.set_origin(queries_.row_range(query, 1));
    Ranking ranking;
    for (const Index& index : indices)
      ranking.emplace_back(sum_of_squared(differences.of({&index, 1})), index);
    return keep(query, std::move(ranking), samples_.unit);
  }

  double keep(Index query, Ranking ranking, double unit) {
    std::erase_if(ranking, [&](const auto& entry) { return mutual_ && entry.second == query; });
    const Index count = found_.count;
    std::partial_sort(ranking.begin(), ranking.begin() + count, ranking.end());
    if (!std::isfinite(ranking[count - 1].first))
      throw InputError(text("row ", query, " lies too far from the samples for float64"));
    for (Index j = 0; j < count; ++j) {
      found_.indices[query * count + j] = ranking[j].second;
      found_.distances[query * count + j] = std::sqrt(ranking[j].first) / unit;
    }
    return ranking[count - 1].first;
  }

  const Context& context_;
  const Points& samples_;
  bool mutual_;
  MatrixView queries_;
  Neighbors found_;
  std::vector<Index> open_;  // the queries whose neighbors are not yet certain
};

}  // namespace

Neighbors detail::find_neighbors(const Context& context, const Points& samples,
                                 const Points* queries, Index count, Report* report) {
  const MatrixView data = samples.view;
  const Index most = narrow(data.rows) - (queries == nullptr ? 1 : 0);
  if (count < 1 || count > most) {
    throw InputError(
        text("cannot find ", count, " neighbors: ", data.rows, " samples allow from 1 to ", most));
  }
  if (queries != nullptr && queries->view.cols != data.cols) {
    throw InputError(
        text("the samples have ", data.cols, " features, but the input has ", queries->view.cols));
  }
  const Index rows = queries != nullptr ? queries->view.rows : data.rows;
  require_memory(40 * to_double(rows) * to_double(count + kSpareCandidates),
                 context.memory_limit());
  Report ignored;
  return Search(context, samples, queries, count).run(report != nullptr ? *report : ignored);
}

Neighbors nearest_neighbors(const Context& context, MatrixView data, Index count) {
  return find_neighbors(context, Points(context, data), nullptr, count);
}

Neighbors nearest_neighbors(const Context& context, MatrixView data, MatrixView queries,
                            Index count) {
  if (queries.rows == 0) return {count, {}, {}};
  const Points asked(context, queries);
  return find_neighbors(context, Points(context, data), &asked, count);
}

}  // namespace gpupca
