#include "apps/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/arithmetic.hpp"

namespace gpupca::app {
namespace {

constexpr Index kShownRows = 10;

/// As much of a table of loadings as fits a screen.
void print_loadings(Console& console, const Model& model, io::ResultTable table, Loading kind,
                    Index most_features, Index most_components) {
  const Model leading = model.truncated(std::min(most_components, model.n_components()));
  table.resize(1 + leading.n_components());
  const bool is_cut = model.n_features() > most_features;
  console.say("loadings", fmt::format("{}{}{}", name_of(kind),
                                      kind == Loading::contributions ? " in percent" : "",
                                      is_cut ? fmt::format(" of the {} leading features among {}",
                                                           most_features, model.n_features())
                                             : ""));
  console.print_table(io::table_rows(table, io::features_to_show(leading, most_features)));
}

/// An object for each row.
Json records_of(const io::ResultTable& table) {
  Json records = Json::array();
  for (Index row = 0; row < table[0].size(); ++row) {
    Json& record = records.emplace_back(Json::object());
    for (const io::ResultColumn& column : table) {
      const bool is_integer = column.style == io::ResultColumn::Style::integer;
      record[column.name] = !column.texts.empty() ? Json(column.texts[row])
                            : is_integer          ? Json(static_cast<Index>(column.numbers[row]))
                                                  : Json(column.numbers[row]);
    }
  }
  return records;
}

std::string count_text(Index part, Index whole) {
  return fmt::format("{} of {} ({:.1f}%)", part, whole, 100 * to_double(part) / to_double(whole));
}

void tell_accuracy(Console& console, const MatchCounts& counts) {
  const Index labeled = counts.enrolled + counts.strangers;
  if (labeled == 0) return;
  Json& json = console.json();
  json["accuracy"] = counts.enrolled > 0
                         ? Json(to_double(counts.nearest_is_right) / to_double(counts.enrolled))
                         : Json();
  json.update(
      {{"accuracy_with_threshold",
        to_double(counts.accepted_rightly + counts.strangers_rejected) / to_double(labeled)},
       {"n_enrolled", counts.enrolled},
       {"n_right", counts.nearest_is_right},
       {"n_strangers", counts.strangers},
       {"n_strangers_rejected", counts.strangers_rejected}});
  if (counts.enrolled > 0) {
    console.say(
        "accuracy",
        fmt::format("the nearest person is right for {}; {} of those are within the threshold",
                    count_text(counts.nearest_is_right, counts.enrolled), counts.accepted_rightly));
  }
  if (counts.enrolled == 0)
    tell_notes(console, {"None of the input's labels is in the gallery. Labels are compared as "
                         "text, so 1.0 is not 1."});
  if (counts.strangers > 0) {
    console.say("strangers",
                fmt::format("of the samples whose label is not in the gallery, {} are unknown",
                            count_text(counts.strangers_rejected, counts.strangers)));
  }
}

}  // namespace

void tell_components(Console& console, const io::SavedModel& saved) {
  constexpr Index kShownComponents = 5;
  const Model& model = saved.model;
  const Index k = model.n_components();
  if (k == 0 || !console.shows_text()) return;
  console.print_table(io::table_rows(io::importance_table(model), io::components_to_show(model)));
  if (saved.schema.image) return;  // single pixels explain nothing
  const io::SavedModel leading{model.truncated(std::min(k, kShownComponents)), saved.schema};
  print_loadings(console, leading.model, io::loadings_table(leading), Loading::coefficients, 15,
                 kShownComponents);
}

void tell_notes(Console& console, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    console.say("note", note);
    console.json()["notes"].push_back(note);
  }
}

void tell_loadings(Console& console, const Model& model, const io::ResultTable& table, Loading kind,
                   bool whole) {
  constexpr Index kMostFeatures = 60;
  constexpr Index kMostComponents = 10;
  print_loadings(console, model, table, kind, kMostFeatures, kMostComponents);
  if (whole && (model.n_features() > kMostFeatures || model.n_components() > kMostComponents))
    console.say("", "-o FILE.csv writes all features and components");
  console.json()["kind"] = name_of(kind);
  if (whole && !console.shows_text()) console.json()["loadings"] = records_of(table);
}

void tell_outliers(Console& console, const io::SavedModel& saved, const io::Data& data,
                   const Outliers& outliers, double alpha) {
  const ControlLimits limits = outliers.limits;
  const Index k = saved.model.rank();
  std::vector<Index> rows = indices_below(data.view.rows);
  std::erase_if(rows, [&](Index row) { return !outliers.is_outlier(row); });
  console.say(
      "limits",
      fmt::format(
          "T2 {:.6g} and Q {:.6g}, with {} component(s); {:g}% of normal samples exceed each",
          limits.t2, limits.q, k, 100 * alpha));
  if (k == saved.model.n_features())
    tell_notes(console,
               {"The components span all the features, so Q is 0. To use fewer, give -k."});
  else if (saved.model.residual_variance() == 0)
    tell_notes(console, {"The components rebuild the samples of the fit exactly, so any Q beyond "
                         "rounding makes an outlier. To use fewer, give -k."});
  console.say("outliers",
              fmt::format("{} of {} samples exceed a limit{}", rows.size(), data.view.rows,
                          std::ssize(rows) > kShownRows ? "; these are the farthest" : ""));
  const io::ResultTable worst =
      io::outlier_table(saved, data, outliers, outliers.worst(kShownRows));
  if (!rows.empty()) console.print_table(worst);
  tell_notes(console, io::outlier_notes(outliers, alpha));
  console.json().update({{"n_components", k},
                         {"alpha", alpha},
                         {"t2_limit", limits.t2},
                         {"q_limit", limits.q},
                         {"n_outliers", rows.size()},
                         {"outlier_rows", rows},
                         {"farthest", records_of(worst)}});
}

void tell_reconstruction(Console& console, const std::vector<Index>& counts,
                         const std::vector<ReconstructionError>& errors) {
  console.json()["n_components"] = counts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    console.say(
        i == 0 ? "error" : "",
        fmt::format("{:.6g} of the data's norm with {} component(s); root mean square {:.6g}",
                    errors[i].relative(), counts[i], errors[i].root_mean_square()));
    console.json()["relative_errors"].push_back(errors[i].relative());
    console.json()["rms_errors"].push_back(errors[i].root_mean_square());
  }
}

void tell_gallery(Console& console, const Gallery& gallery) {
  const io::ResultTable people = io::people_table(gallery);
  console.say(
      "gallery",
      fmt::format("the model's file holds the scores, names and labels of {} sample(s) of {} "
                  "people; the samples can be roughly rebuilt from it",
                  gallery.size(), people[0].size()));
  console.json()["gallery"] = {{"n_entries", gallery.size()},
                               {"n_people", people[0].size()},
                               {"people", records_of(people)}};
}

void tell_matches(Console& console, const Gallery& gallery, const io::Data& probes,
                  const Matches& matches, const Arguments& arguments) {
  const Index count = matches.n_probes();
  const io::ResultTable table = io::match_table(gallery, probes, matches);
  io::ResultTable brief = io::table_rows(
      table, indices_below(arguments.output.empty() ? count : std::min(count, kShownRows)));
  std::erase_if(brief, [](const io::ResultColumn& column) {
    return column.name == "known" || column.name.starts_with("entry_");
  });
  console.print_table(brief);
  if (brief[0].size() < count)
    console.say("", fmt::format("these are the first {} of {}", brief[0].size(), count));
  const auto unknown = std::ranges::count_if(indices_below(count),
                                             [&](Index row) { return !matches.is_known(row); });
  console.say("threshold",
              fmt::format("{:.6g} in {} distance{}; {} of {} samples are farther, and so unknown",
                          matches.threshold, name_of(arguments.match.metric),
                          arguments.match.threshold ? "" : ", from the gallery", unknown, count));
  console.json().update({{"metric", name_of(arguments.match.metric)},
                         {"threshold", matches.threshold},
                         {"n_unknown", unknown}});
  if (!probes.labels.empty()) tell_accuracy(console, gallery.count_right(matches, probes.labels));
  if (!console.shows_text()) console.json()["matches"] = records_of(table);
}

}  // namespace gpupca::app
