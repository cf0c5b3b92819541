#include "gpupca/io/compare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/base/derived_data.hpp"
#include "io/base/utf8.hpp"

namespace gpupca::io {
namespace {

/// For each of a's features, b's that is the same pixel or has the same name. Nothing if they can
/// only be matched by position.
std::optional<std::vector<Index>> matching_features(const Schema& a, const Schema& b) {
  if (a.image && b.image) {
    if (a.image->height == b.image->height && a.image->width == b.image->width)
      return pixel_permutation(*b.image, a.image->order);
    throw InputError(fmt::format("the models are of images of {} x {} and {} x {} pixels",
                                 a.image->height, a.image->width, b.image->height, b.image->width));
  }
  const std::vector<Index> order = positions_of(a.feature_names, b.feature_names);
  const auto missing = std::find(order.begin(), order.end(), kAbsent);
  if (missing == order.end() && !order.empty()) return order;
  for (Index j = 0; j < std::ssize(order); ++j) {
    if (order[j] == j || order[j] == kAbsent) continue;  // a renamed column keeps its place
    throw InputError(
        fmt::format("the models have their features in different orders, and only the first has {}",
                    excerpt(a.feature_names[missing - order.begin()])));
  }
  return std::nullopt;
}

}  // namespace

Comparison compare(const Context& context, const SavedModel& a, const SavedModel& b,
                   MatrixView data) {
  const bool is_as_wide = a.model.n_features() == b.model.n_features();
  const auto order = is_as_wide ? matching_features(a.schema, b.schema) : std::nullopt;
  if (!order) return gpupca::compare(context, a.model, b.model, data);
  ModelParts parts = b.model.parts();
  parts.components =
      Matrix(with_features(data_of(parts.components), *order).view, parts.components.type());
  for (std::vector<double>* values :
       {&parts.mean, &parts.mean_remainder, &parts.scale, &parts.feature_variance}) {
    const std::vector<double> before = *values;
    for (std::size_t j = 0; j < before.size(); ++j) (*values)[j] = before[(*order)[j]];
  }
  return gpupca::compare(context, a.model, Model(std::move(parts), context), data);
}

}  // namespace gpupca::io
