#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "gpupca/io/tables.hpp"
#include "io/base/utf8.hpp"
#include "io/model/conform.hpp"

namespace gpupca::io {
namespace {

using Style = ResultColumn::Style;

/// A column of value(0) to value(rows - 1).
template <class Value>
ResultColumn column_of(std::string name, Index rows, const Value& value,
                       Style style = Style::significant) {
  ResultColumn column{.name = std::move(name), .style = style};
  for (Index i = 0; i < rows; ++i) {
    if constexpr (std::is_arithmetic_v<decltype(value(i))>) {
      column.numbers.push_back(static_cast<double>(value(i)));
    } else {
      column.texts.emplace_back(value(i));
    }
  }
  return column;
}

/// The samples' names, or else their numbers, and their labels if they have any.
ResultTable sample_columns(const Data& data) {
  ResultTable table = {data.names.empty()
                           ? column_of(
                                 "row", data.view.rows, [](Index i) { return i; }, Style::integer)
                           : ResultColumn{"sample_name", {}, data.names}};
  if (!data.labels.empty()) table.push_back({"sample_label", {}, data.labels});
  return table;
}

/// Such as "Assault (62%); Rape (20%)". Features under 5% are left out, but for the first.
ResultColumn drivers_column(std::string name, Index rows, const Drivers& drivers,
                            const std::vector<std::string>& features) {
  return column_of(
      std::move(name), rows,
      [&](Index row) {
        std::string text;
        for (Index at = row * drivers.count; at < (row + 1) * drivers.count; ++at) {
          const double fraction = drivers.fractions[at];
          if (fraction <= (text.empty() ? 0 : 0.05)) break;
          text +=
              fmt::format("{}{} ({:.{}f}%)", text.empty() ? "" : "; ",
                          features[drivers.features[at]], 100 * fraction, fraction < 0.05 ? 1 : 0);
        }
        return text;
      },
      Style::sentence);
}

void add_drivers(ResultTable& table, const SavedModel& saved, const RowSource& rows) {
  const std::vector<std::string> features = feature_names_of(saved);
  table.push_back(drivers_column("t2_drivers", rows.rows, t2_drivers(saved.model, rows), features));
  table.push_back(drivers_column("q_drivers", rows.rows, q_drivers(saved.model, rows), features));
}

ResultTable statistics_table(const Data& data, const Outliers& outliers) {
  if (std::ssize(outliers.t2) != data.view.rows) throw InputError("the outliers are of other data");
  ResultTable table = sample_columns(data);
  table.push_back({"t2", outliers.t2});
  table.push_back({"q", outliers.q});
  return table;
}

}  // namespace

std::string ResultColumn::shown(Index row) const {
  if (!texts.empty())
    return abridged(printable(texts.at(row)), style == Style::sentence ? 120 : 40);
  const double number = numbers.at(row);
  switch (style) {
    case Style::four_places: return fmt::format("{:.4f}", std::abs(number) < 5e-5 ? 0 : number);
    case Style::percent: return fmt::format("{:.2f}%", 100 * number);
    case Style::integer: return fmt::format("{:.0f}", number);
    case Style::significant:
    case Style::sentence: break;
  }
  return fmt::format("{:.7g}", number);
}

ResultTable table_rows(const ResultTable& table, std::span<const Index> rows) {
  ResultTable chosen;
  for (const ResultColumn& column : table) {
    ResultColumn& part =
        chosen.emplace_back(ResultColumn{.name = column.name, .style = column.style});
    for (const Index row : rows) {
      column.texts.empty() ? part.numbers.push_back(column.numbers.at(row))
                           : part.texts.push_back(column.texts.at(row));
    }
  }
  return chosen;
}

std::vector<std::string> feature_names_of(const SavedModel& saved) {
  std::vector<std::string> names = with_utf8_names(saved.schema).feature_names;
  if (std::ssize(names) == saved.model.n_features()) return names;
  names.resize(saved.model.n_features());
  for (std::size_t j = 0; j < names.size(); ++j) names[j] = fmt::format("x{}", j + 1);
  const std::optional<ImageShape>& image = saved.schema.image;
  if (!image || image->size() != std::ssize(names)) return names;
  for (Index y = 0; y < image->height; ++y) {
    for (Index x = 0; x < image->width; ++x) {
      for (Index c = 0; c < image->channels; ++c) {
        const std::string channel = image->channels > 1 ? fmt::format(",{}", c) : "";
        names[image->feature_at(y, x, c)] = fmt::format("pixel {},{}{}", y, x, channel);
      }
    }
  }
  return names;
}

std::string sample_name(const Data& data, Index row) {
  return data.names.empty() ? fmt::format("row {}", row) : data.names.at(row);
}

std::vector<Index> in_natural_order(const Data& data, std::vector<Index> rows) {
  if (data.names.empty()) return rows;
  std::ranges::stable_sort(
      rows, [&](Index a, Index b) { return naturally_before(data.names.at(a), data.names.at(b)); });
  return rows;
}

ResultTable importance_table(const Model& model) {
  const ModelParts& parts = model.parts();
  const Index k = model.n_components();
  std::vector<double> cumulative = parts.explained_variance_ratio;
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  return {
      column_of("component", k, [](Index i) { return fmt::format("PC{}", i + 1); }),
      column_of("deviation", k, [&](Index i) { return std::sqrt(parts.explained_variance[i]); }),
      {"variance", parts.explained_variance},
      {"proportion", parts.explained_variance_ratio, {}, Style::percent},
      {"cumulative", cumulative, {}, Style::percent}};
}

std::vector<Index> components_to_show(const Model& model) {
  const Index k = model.n_components();
  std::vector<Index> rows = indices_below(k <= 15 ? k : 11);
  if (k > 0) rows.back() = k - 1;
  return rows;
}

ResultTable loadings_table(const SavedModel& saved, Loading kind) {
  const Matrix values = loadings(saved.model, kind);
  ResultTable table = {{"feature", {}, feature_names_of(saved)}};
  for (Index c = 0; c < values.cols(); ++c) {
    table.push_back(column_of(
        fmt::format("PC{}", c + 1), values.rows(), [&](Index j) { return values(j, c); },
        Style::four_places));
  }
  return table;
}

std::vector<Index> features_to_show(const Model& model, Index count) {
  std::vector<Index> shown;
  if (model.n_features() <= count) {
    shown = indices_below(model.n_features());
    return shown;
  }
  std::vector<std::vector<Index>> leading;
  for (Index c = 0; c < model.n_components(); ++c)
    leading.push_back(leading_features(model, c, count));
  for (Index rank = 0; rank < count; ++rank) {
    for (const std::vector<Index>& features : leading) {
      if (std::ssize(shown) < count && std::ranges::count(shown, features[rank]) == 0)
        shown.push_back(features[rank]);
    }
  }
  return shown;
}

ResultTable outlier_table(const SavedModel& saved, const Data& data, const Outliers& outliers,
                          std::span<const Index> rows) {
  const Matrix samples = gather_rows(saved.model.context(), data.rows(), rows);
  ResultTable table = table_rows(statistics_table(data, outliers), rows);
  add_drivers(table, saved, source_of(samples));
  return table;
}

ResultTable outlier_table(const SavedModel& saved, const Data& data, const Outliers& outliers) {
  const Index rows = data.view.rows;
  ResultTable table = statistics_table(data, outliers);
  table.push_back(column_of(
      "outlier", rows, [&](Index i) { return outliers.is_outlier(i); }, Style::integer));
  table.push_back({"t2_limit", std::vector(rows, outliers.limits.t2)});
  table.push_back({"q_limit", std::vector(rows, outliers.limits.q)});
  add_drivers(table, saved, data.rows());
  return table;
}

ResultTable match_table(const Gallery& gallery, const Data& probes, const Matches& matches) {
  const Index rows = matches.n_probes();
  if (rows != probes.view.rows) throw InputError("the matches are of other probes");
  const GalleryParts& known = gallery.parts();
  ResultTable table = sample_columns(probes);
  table.push_back(column_of("person", rows, [&](Index i) {
    return matches.is_known(i) ? known.labels.at(matches.entries[i * matches.count]) : "unknown";
  }));
  table.push_back(column_of(
      "known", rows, [&](Index i) { return matches.is_known(i); }, Style::integer));
  for (Index rank = 0; rank < matches.count; ++rank) {
    const auto add = [&](std::string_view name, const auto& value) {
      table.push_back(column_of(fmt::format("{}_{}", name, rank + 1), rows,
                                [&](Index i) { return value(i * matches.count + rank); }));
    };
    add("nearest", [&](Index at) { return known.labels.at(matches.entries[at]); });
    add("distance", [&](Index at) { return matches.distances[at]; });
    add("entry", [&](Index at) { return known.names.at(matches.entries[at]); });
  }
  return table;
}

ResultTable people_table(const Gallery& gallery) {
  std::map<std::string, double, decltype(&naturally_before)> entries(naturally_before);
  for (const std::string& label : gallery.parts().labels) ++entries[label];
  ResultTable table = {{"person"}, {.name = "entries", .style = Style::integer}};
  for (const auto& [label, count] : entries) {
    table[0].texts.push_back(label);
    table[1].numbers.push_back(count);
  }
  return table;
}

std::vector<std::string> outlier_notes(const Outliers& outliers, double alpha) {
  const double by_chance = 2 * alpha * to_double(std::ssize(outliers.t2));
  if (to_double(outliers.count()) <= 2 * by_chance + 10) return {};
  return {
      "Far more samples exceed a limit than would by chance. Either they differ from those of the "
      "fit, or "
      "the data is not normally distributed, as counts and photographs seldom are. Start with the "
      "farthest."};
}

std::vector<std::string> dominance_notes(const SavedModel& saved, const Data& data,
                                         std::span<const double> weights) {
  std::vector<std::string> notes;
  if (const std::optional<Dominant> feature = dominant_feature(saved.model)) {
    notes.push_back(fmt::format(
        "The column {} holds {:.1f}% of the variance, so the first component is little more than "
        "that column. If the columns have different units, standardize them.",
        excerpt(feature_names_of(saved)[feature->index]), 100 * feature->fraction));
  }
  if (data.view.rows == 0) return notes;
  if (const std::optional<Dominant> sample = dominant_sample(saved.model, data.rows(), weights)) {
    const std::string name = data.names.empty()
                                 ? fmt::format("Row {} (counting from 0)", sample->index)
                                 : "The row " + excerpt(data.names[sample->index]);
    notes.push_back(fmt::format(
        "{} holds {:.1f}% of the variance, so the first component describes that one sample. Check "
        "that it is not a total or a mistake.",
        name, 100 * sample->fraction));
  }
  return notes;
}

}  // namespace gpupca::io
