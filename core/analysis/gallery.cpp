#include "gpupca/gallery.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/runtime/gaps.hpp"
#include "gpupca/error.hpp"
#include "gpupca/manifold.hpp"

namespace gpupca {
namespace {

/// Points whose Euclidean distances are in the order of the metric's. For cosines these are unit
/// vectors, with one more coordinate that puts a row of zeros at a right angle to all others.
Matrix search_points(const Matrix& scores, Metric metric) {
  if (metric == Metric::euclidean) return scores;
  const Index k = scores.cols();
  Matrix units(ElementType::float64, scores.rows(), k + 1);
  copy_on_host(scores, units.mutable_view().col_range(0, k));
  for (Index i = 0; i < units.rows(); ++i) {
    double* row = units.mutable_view().at<double>(i);
    const double length = std::sqrt(std::transform_reduce(row, row + k, row, 0.0));
    row[k] = length > 0 ? 0 : 1;
    if (length > 0) std::for_each_n(row, k, [length](double& entry) { entry /= length; });
  }
  return units;
}

/// Unit vectors that lie d apart have the cosine 1 - d^2 / 2.
double in_metric(double distance, Metric metric) {
  return metric == Metric::cosine ? squared(distance) / 2 : distance;
}

Matrix scores_of(const Model& model, const RowSource& data) {
  return read_all(model.context(), model.transform(data));
}

std::map<std::string_view, std::vector<Index>> entries_by_person(const GalleryParts& parts) {
  std::map<std::string_view, std::vector<Index>> people;
  for (Index i = 0; i < std::ssize(parts.labels); ++i) people[parts.labels[i]].push_back(i);
  return people;
}

/// Appends each distinct row's distance to the nearest other one. Rows that differ only as two
/// roundings of one sample's scores do are duplicates, of which the first counts.
void add_spacings(const Context& context, Matrix rows, std::vector<double>& spacings) {
  while (rows.rows() > 1) {
    const Neighbors nearest = nearest_neighbors(context, rows, 1);
    std::vector<Index> distinct;
    for (Index i = 0; i < rows.rows(); ++i) {
      double squares = 0;
      for (Index c = 0; c < rows.cols(); ++c) squares += squared(rows(i, c));
      if (nearest.indices[i] > i || nearest.distances[i] > 1e-4 * std::sqrt(squares))
        distinct.push_back(i);
    }
    if (std::ssize(distinct) == rows.rows()) {
      spacings.insert(spacings.end(), nearest.distances.begin(), nearest.distances.end());
      return;
    }
    rows = gather_rows(context, source_of(rows), distinct);
  }
}

/// Interpolated, as NumPy's is.
double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double place = fraction * to_double(std::ssize(values) - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - std::floor(place));
}

}  // namespace

std::string_view name_of(Metric metric) {
  return metric == Metric::cosine ? "cosine" : "euclidean";
}

// ZCA only rotates the whitened scores into the features' space, which keeps their distances.
Gallery::Gallery(const Model& model, GalleryParts parts)
    : model_(model.parts().whiten == Whitening::zca ? model.whitened(Whitening::pca) : model) {
  const Index entries = std::ssize(parts.labels);
  const Index k = model.n_components();
  if (k == 0) throw InputError("a gallery needs a model with at least 1 component");
  if (parts.scores.rows() == 0) parts.scores = Matrix(model.components().type(), 0, k);
  if (parts.names.empty()) parts.names.resize(entries);
  if (parts.scores.rows() != entries || parts.scores.cols() != k ||
      std::ssize(parts.names) != entries) {
    throw InputError(text("the gallery has ", entries, " labels, ", parts.names.size(),
                          " names and ", parts.scores.rows(), " x ", parts.scores.cols(),
                          " scores, for ", k, " components"));
  }
  if (!is_real(parts.scores.type()) || has_gap(parts.scores) || has_infinity(parts.scores))
    throw InputError("the gallery's scores must be finite, and float32 or float64");
  parts_ = std::make_shared<const GalleryParts>(std::move(parts));
}

Gallery Gallery::on(Context context) const {
  Gallery gallery = *this;
  gallery.model_ = model_.on(std::move(context));
  return gallery;
}

Gallery Gallery::with(MatrixView data, std::span<const std::string> labels,
                      std::span<const std::string> names) const {
  return with_scores(model_.transform(data), labels, names);
}

Gallery Gallery::with(const RowSource& data, std::span<const std::string> labels,
                      std::span<const std::string> names) const {
  return with_scores(scores_of(model_, data), labels, names);
}

Gallery Gallery::with_scores(const Matrix& scores, std::span<const std::string> labels,
                             std::span<const std::string> names) const {
  if (std::ssize(labels) != scores.rows())
    throw InputError(text("there are ", labels.size(), " labels for ", scores.rows(), " samples"));
  if (!names.empty() && names.size() != labels.size())
    throw InputError(text("there are ", names.size(), " names for ", scores.rows(), " samples"));
  GalleryParts parts{Matrix(parts_->scores.type(), size() + scores.rows(), scores.cols()),
                     parts_->labels, parts_->names};
  copy_on_host(parts_->scores, parts.scores.mutable_view().row_range(0, size()));
  copy_on_host(scores, parts.scores.mutable_view().row_range(size(), scores.rows()));
  parts.labels.insert(parts.labels.end(), labels.begin(), labels.end());
  parts.names.insert(parts.names.end(), names.begin(), names.end());
  parts.names.resize(parts.labels.size());
  return Gallery(model_, std::move(parts));
}

Gallery Gallery::without(std::span<const std::string> labels) const {
  auto people = entries_by_person(*parts_);
  for (const std::string& label : std::set(labels.begin(), labels.end())) {
    if (people.erase(label) == 0) throw InputError(text("the gallery has no '", label, "'"));
  }
  GalleryParts parts;
  std::vector<Index> kept;
  for (Index i = 0; i < size(); ++i) {
    if (!people.contains(parts_->labels[i])) continue;
    kept.push_back(i);
    parts.labels.push_back(parts_->labels[i]);
    parts.names.push_back(parts_->names[i]);
  }
  parts.scores = gather_rows(model_.context(), source_of(parts_->scores), kept);
  return Gallery(model_, std::move(parts));
}

Matches Gallery::identify(MatrixView probes, const MatchOptions& options) const {
  return match(model_.transform(probes), options);
}

Matches Gallery::identify(const RowSource& probes, const MatchOptions& options) const {
  return match(scores_of(model_, probes), options);
}

// A probe's nearest entries may belong to too few people. It is then searched again, for four times
// as many.
Matches Gallery::match(const Matrix& scores, const MatchOptions& options) const {
  if (size() == 0) throw InputError("the gallery is empty");
  if (options.people < 1) throw InputError(text("cannot list ", options.people, " people"));
  if (options.threshold && !(*options.threshold >= 0))
    throw InputError(text("the threshold is a distance, so it cannot be ", *options.threshold));
  const Context& context = model_.context();
  const Matrix known = search_points(parts_->scores, options.metric);
  const Matrix probes = search_points(scores, options.metric);
  const Index count = std::min(options.people, std::ssize(entries_by_person(*parts_)));
  Matches matches{count, std::vector<Index>(probes.rows() * count),
                  std::vector<double>(probes.rows() * count),
                  options.threshold ? *options.threshold : default_threshold(options.metric)};
  std::vector<Index> open = indices_below(probes.rows());
  for (Index wanted = 4 * count - 3; !open.empty(); wanted *= 4) {
    const Matrix queries = gather_rows(context, source_of(probes), open);
    const Neighbors found = nearest_neighbors(context, known, queries, std::min(wanted, size()));
    for (Index i = 0; i < queries.rows(); ++i) {
      std::set<std::string_view> seen;
      for (Index at = i * found.count; at < (i + 1) * found.count && std::ssize(seen) < count;
           ++at) {
        const Index place = open[i] * count + std::ssize(seen);
        if (!seen.insert(parts_->labels[found.indices[at]]).second) continue;
        matches.entries[place] = found.indices[at];
        matches.distances[place] = in_metric(found.distances[at], options.metric);
      }
      if (std::ssize(seen) == count) open[i] = -1;
    }
    std::erase(open, -1);
  }
  return matches;
}

MatchCounts Gallery::count_right(const Matches& matches,
                                 std::span<const std::string> labels) const {
  if (std::ssize(labels) != matches.n_probes())
    throw InputError(
        text("there are ", labels.size(), " labels for ", matches.n_probes(), " probes"));
  const auto people = entries_by_person(*parts_);
  MatchCounts counts;
  for (Index i = 0; i < matches.n_probes(); ++i) {
    if (labels[i].empty()) continue;
    if (!people.contains(labels[i])) {
      ++counts.strangers;
      if (!matches.is_known(i)) ++counts.strangers_rejected;
      continue;
    }
    ++counts.enrolled;
    if (parts_->labels.at(matches.entries[i * matches.count]) != labels[i]) continue;
    ++counts.nearest_is_right;
    if (matches.is_known(i)) ++counts.accepted_rightly;
  }
  return counts;
}

double Gallery::default_threshold(Metric metric) const {
  const Context context = model_.context().without_progress();
  const Matrix points = search_points(parts_->scores, metric);
  std::vector<double> spacings;
  for (const auto& person : entries_by_person(*parts_))
    add_spacings(context, gather_rows(context, source_of(points), person.second), spacings);
  if (!spacings.empty()) return in_metric(quantile(spacings, 0.95), metric);
  add_spacings(context, points, spacings);
  return spacings.empty() ? HUGE_VAL : in_metric(quantile(spacings, 0.5), metric);
}

}  // namespace gpupca
