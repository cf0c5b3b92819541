// The HTML report: findings first, and the solver's details last.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "io/base/files.hpp"
#include "viz/charts.hpp"
#include "viz/markup.hpp"
#include "viz/sheets.hpp"

namespace gpupca::io {
namespace {

constexpr Index kShownFeatures = 20;
constexpr Index kShownComponents = 4;
constexpr Index kShownEigenfaces = 24;
constexpr double kAlpha = 0.05;
constexpr double kWideChart = 900;
/// Sheets come in pieces that fit a phone, and that stand side by side where there is room.
constexpr SheetLayout kPiece = {4, 112};

constexpr std::string_view kPageStart = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 940px; margin: 2em auto; padding: 0 .8em; overflow-wrap: anywhere }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ddd }
svg { max-width: 100%; height: auto; vertical-align: top }
.scrolls { overflow-x: auto; margin: .8em 0 }
table { border-collapse: collapse; white-space: nowrap }
td, th { text-align: left; vertical-align: top; padding: .15em 1.2em .15em 0 }
th { border-bottom: 1px solid #ddd; font-weight: normal; color: #555 }
.number { text-align: right; font-variant-numeric: tabular-nums }
.note { border-left: 4px solid #d55e00; padding-left: .7em }
dt { font-weight: bold } dd { margin: 0 0 .4em }
.narrow { display: none }
@media (max-width: 640px) { .wide { display: none } .narrow { display: block } table { font-size: 12px } td, th { padding-right: .5em } }
</style>
)";

/// One figure for desktops and one for phones, of which the page shows one.
template <class Draw>
std::string at_both_widths(const Draw& draw) {
  return fmt::format(R"(<div class="wide">{}</div><div class="narrow">{}</div>)",
                     svg_of(draw(kWideChart)), svg_of(draw(kChartWidth)));
}

/// The fewest components that explain this fraction of the variance, or else all of them.
Index components_for(const Model& model, double fraction) {
  Index count = 0;
  for (double sum = 0; count < model.n_components() && sum < fraction; ++count)
    sum += model.explained_variance_ratio()[count];
  return count;
}

double percent_explained(const Model& model, Index count) {
  const auto fractions = model.explained_variance_ratio().first(count);
  return 100 * std::accumulate(fractions.begin(), fractions.end(), 0.0);
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string notes_html(const std::vector<std::string>& notes) {
  std::string html;
  for (const std::string& note : notes) html += R"(<p class="note">)" + escaped(note) + "</p>\n";
  return html;
}

/// With headings for people, not for programs.
ResultTable with_plain_headings(ResultTable table) {
  const std::map<std::string, std::string> headings = {
      {"sample_name", "sample"},       {"sample_label", "label"},    {"t2", "T²"}, {"q", "Q"},
      {"t2_drivers", "T² comes from"}, {"q_drivers", "Q comes from"}};
  for (ResultColumn& column : table) {
    if (headings.contains(column.name)) column.name = headings.at(column.name);
  }
  return table;
}

class ReportPage {
 public:
  ReportPage(const Model& model, const Data& data, std::span<const double> weights)
      : saved_{model, data.schema}, data_(data), weights_(weights), axis_(spectral_axis(saved_)) {}

  [[nodiscard]] std::string body() const {
    std::string html = summary();
    if (rank_ > 0) html += importance();
    if (rank_ > 1) html += scores();
    if (rank_ > 0 || data_.schema.image) html += loadings();
    if (data_.schema.image) html += reconstructions();
    return html + outliers() + details();
  }

 private:
  [[nodiscard]] std::string summary() const {
    const GapReport& gaps = model_.report().gaps;
    std::string text =
        fmt::format("The data has {} of {}{}{}. ", counted(data_.view.rows, "sample"),
                    counted(model_.n_features(), "feature"),
                    model_.parts().scale.empty() ? "" : ", which are standardized",
                    weights_.empty() ? "" : ". The samples have weights");
    if (gaps.dropped_rows > 0)
      text += fmt::format("The fit left out {} with missing values. ",
                          counted(gaps.dropped_rows, "sample"));
    if (gaps.filled_cells > 0)
      text += fmt::format("It imputed {}. ", counted(gaps.filled_cells, "missing value"));
    if (rank_ > 0)
      text += fmt::format("The first component explains {:.1f}% of the variance",
                          percent_explained(model_, 1));
    if (const Index enough = components_for(model_, 0.9); rank_ > 0 && enough > 1)
      text += fmt::format(", and the first {} explain {:.1f}%", enough,
                          percent_explained(model_, enough));
    std::string html = paragraph(rank_ > 0 ? text + "." : text + "No component has any variance.");
    std::vector<std::string> notes = dominance_notes(saved_, data_, weights_);
    if (!model_.subtracts_mean())
      notes.emplace_back(
          "No mean is subtracted, so the variances, correlations and distances on this page are "
          "about the origin.");
    if (!gaps.converged) notes.emplace_back("The imputation did not converge.");
    return html + notes_html(notes);
  }

  [[nodiscard]] std::string importance() const {
    return "<h2>Importance of the components</h2>\n" +
           html_table(table_rows(importance_table(model_), components_to_show(model_))) +
           svg_of(scree_chart(model_)) + svg_of(cumulative_chart(model_));
  }

  [[nodiscard]] std::string scores() const {
    const bool has_arrows = !data_.schema.image && !axis_;
    const Data points =
        in_memory(data_of(model_.truncated(2).whitened(Whitening::none).transform(data_.rows())));
    return (has_arrows
                ? "<h2>Biplot</h2>\n" +
                      paragraph(
                          "Each point is a sample. An arrow shows how a feature correlates with "
                          "the two components: samples that lie far along it have high values of "
                          "that feature.")
                : "<h2>The first two scores</h2>\n" + paragraph("Each point is a sample.")) +
           at_both_widths(
               [&](double width) { return biplot(saved_, data_, points.view, has_arrows, width); });
  }

  [[nodiscard]] std::string loadings() const {
    if (const auto& image = data_.schema.image) {
      std::string html =
          "<h2>The mean and the components</h2>\n" +
          paragraph("Each is drawn at full contrast, with its proportion of the variance.");
      for (Index first = 0; first < std::min(kShownEigenfaces, rank_ + 1); first += kPiece.columns)
        html += svg_of(eigenface_drawing(model_, *image, first, kPiece.columns, kPiece));
      return html;
    }
    const SavedModel leading{model_.truncated(std::min(rank_, kShownComponents)), data_.schema};
    const std::vector<std::string> names = feature_names_of(saved_);
    std::string html =
        "<h2>Loadings</h2>\n" +
        paragraph(
            "A loading is a feature's coefficient in a component. A component's sign is "
            "arbitrary, so only the signs within it can be compared.");
    for (Index c = 0; c < leading.model.n_components(); ++c)
      html += svg_of(axis_ ? loading_curve(model_, c, *axis_) : loading_bars(model_, c, names));
    if (axis_) return html;
    return html + html_table(table_rows(loadings_table(leading),
                                        features_to_show(leading.model, kShownFeatures)));
  }

  [[nodiscard]] std::string sheet_pieces(const Model& model, const std::vector<Index>& rows,
                                         const std::vector<Index>& counts) const {
    std::string html;
    for (auto first = rows.begin(); first != rows.end();) {
      const auto last = first + std::min<Index>(kPiece.columns, rows.end() - first);
      html += svg_of(reconstruction_drawing(model, data_, {first, last}, counts, kPiece));
      first = last;
    }
    return html;
  }

  [[nodiscard]] std::string reconstructions() const {
    const Index k = model_.n_components();
    std::vector<Index> counts = {(k + 9) / 10, (k + 2) / 3, k};
    counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
    return "<h2>Reconstructions</h2>\n" +
           paragraph("Samples stand above what the first k components keep of them.") +
           sheet_pieces(model_,
                        in_natural_order(data_, spread_rows(data_.view.rows, 2 * kPiece.columns)),
                        counts);
  }

  /// A model that leaves nothing out has no Q, so fewer of its components are used.
  [[nodiscard]] Model model_for_outliers() const {
    if (model_.residual_variance() == 0)
      return model_.truncated(std::min(components_for(model_, 0.9), std::max<Index>(rank_ - 1, 0)));
    return model_.parts().residual_spectrum ? model_ : calibrated(model_, data_.rows(), weights_);
  }

  [[nodiscard]] std::string outliers() const {
    const Model model = model_for_outliers();
    if (model.residual_variance() == 0 || (model.n_components() == 0 && rank_ > 0)) return "";
    const Outliers found = find_outliers(model, data_.rows(), kAlpha);
    std::string html =
        "<h2>Outliers</h2>\n" +
        paragraph(fmt::format("With {}, T² is a sample's squared distance from the mean within the "
                              "components, in standard "
                              "deviations, and Q is its squared distance from them. The dashed "
                              "limits are {:.4g} for T² and "
                              "{:.4g} for Q. Of normally distributed samples, {:g}% exceed each by "
                              "chance. Here {} of {} exceed one.",
                              counted(model.n_components(), "component"), found.limits.t2,
                              found.limits.q, 100 * kAlpha, found.count(), data_.view.rows)) +
        notes_html(outlier_notes(found, kAlpha)) +
        at_both_widths([&](double width) { return outlier_chart(data_, found, width); });
    const std::vector<Index> worst = found.worst(2 * kPiece.columns);
    if (worst.empty()) return html;
    ResultTable table = outlier_table({model, data_.schema}, data_, found, worst);
    if (data_.schema.image) table.resize(table.size() - 2);  // single pixels explain nothing
    html += paragraph(
                data_.schema.image
                    ? "The farthest are these."
                    : "The farthest are these, with the features that add most to each measure.") +
            html_table(with_plain_headings(table));
    return data_.schema.image ? html + sheet_pieces(model, worst, {model.n_components()}) : html;
  }

  [[nodiscard]] std::string details() const {
    const Report& report = model_.report();
    std::string html = "<h2>How it was computed</h2>\n<dl>\n";
    const auto add = [&](std::string_view name, std::string_view value) {
      html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", name, escaped(value));
    };
    std::string input = fmt::format("{} values", name_of(data_.view.type));
    for (const std::string& note : data_.notes) input += "; " + note;
    add("Input", input);
    add("Model",
        fmt::format("{}, of rank {}; whitening {}", counted(model_.n_components(), "component"),
                    report.rank, name_of(model_.parts().whiten)));
    add("Solver",
        fmt::format("{} on {}, in {}; largest residual {:.1e}", name_of(report.solver),
                    name_of(report.backend), name_of(report.precision), report.max_residual));
    std::string reason = report.reason;  // a GPU's error may name files of this machine
    if (const auto at = reason.find(": " + report.gpu_error);
        !report.gpu_error.empty() && at != std::string::npos)
      reason.erase(at, 2 + report.gpu_error.size());
    add("Reason", reason);
    std::string time = fmt::format("{:.1f} ms", 1e3 * report.seconds);
    for (const StageTime& stage : report.stages)
      time += fmt::format("; {} {:.1f}", stage.name, 1e3 * stage.seconds);
    add("Time", time);
    return html + "</dl>\n";
  }

  SavedModel saved_;
  const Model& model_ = saved_.model;
  Index rank_ = model_.rank();
  const Data& data_;
  std::span<const double> weights_;
  std::optional<std::vector<double>> axis_;  // of spectra
};

}  // namespace

void save_report(const std::filesystem::path& path, const Model& model, const Data& data,
                 const std::string& title, std::span<const double> weights) {
  if (data.view.empty()) throw InputError("a report needs data");
  write_file(path,
             fmt::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n{2}</body></html>\n",
                         kPageStart, escaped(title), ReportPage(model, data, weights).body()));
}

}  // namespace gpupca::io
