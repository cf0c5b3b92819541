#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "gpupca/io/pictures.hpp"
#include "io/base/files.hpp"
#include "io/image/png.hpp"
#include "viz/markup.hpp"

namespace gpupca::io {
namespace {

constexpr Index kShownSamples = 8;
constexpr Index kShownComponents = 23;
constexpr Index kShownSheetValues = Index{1} << 26;  // for larger images, fewer are drawn

constexpr std::string_view kPageStart = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 940px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ddd }
img, svg { max-width: 100% }
svg text { font-size: 13px; fill: #444 }
circle { fill-opacity: .8 }
table { border-collapse: collapse }
td, th { text-align: left; vertical-align: top; padding: .15em 1.5em .15em 0 }
th { white-space: nowrap }
.pair { display: flex; flex-wrap: wrap } .pair svg { flex: 1 1 380px }
.grid { stroke: #e4e4e4 } .curve { fill: none; stroke: #1f5fa8; stroke-width: 1.5 }
.legend span { display: inline-block; margin-right: .8em }
.legend i { display: inline-block; width: .7em; height: .7em; border-radius: 50%; margin-right: .3em }
</style>
)";

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    std::size_t bits = 0;
    for (std::size_t j = i; j < i + 3; ++j)
      bits = bits << 8U | (j < bytes.size() ? unsigned_bytes(bytes)[j] : 0U);
    for (std::size_t j = 0; j < 4; ++j)
      text += i + j <= bytes.size() ? kDigits[bits >> (18 - 6 * j) & 63U] : '=';
  }
  return text;
}

std::string image_element(const Picture& picture, std::string_view description) {
  return fmt::format("<img alt=\"{}\" src=\"data:image/png;base64,{}\">\n", description,
                     base64(encode_png(picture)));
}

std::string fit_table(const Model& model, const Data& data) {
  const Report& report = model.report();
  const auto ratios = model.explained_variance_ratio();
  std::string table = "<table>\n";
  const auto add = [&](std::string_view name, std::string_view value) {
    table += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", name, escaped(value));
  };
  add("Data", fmt::format("{} samples of {} {} features", model.n_samples(), model.n_features(),
                          name_of(data.view.type)));
  for (const std::string& note : data.notes) add("", note);
  add("Components",
      fmt::format("{}, of rank {}, explain {:.2f}% of the variance", model.n_components(),
                  report.rank, 100 * std::accumulate(ratios.begin(), ratios.end(), 0.0)));
  add("Settings", fmt::format("whitening {}, {}standardized", name_of(model.parts().whiten),
                              model.parts().scale.empty() ? "not " : ""));
  add("Solver", fmt::format("{} on {}, in {}", name_of(report.solver), name_of(report.backend),
                            name_of(report.precision)));
  add("Reason", report.reason);
  add("Largest residual", fmt::format("{:.1e}", report.max_residual));
  std::string time = fmt::format("{:.1f} ms", 1e3 * report.seconds);
  for (const StageTime& stage : report.stages)
    time += fmt::format("; {} {:.1f}", stage.name, 1e3 * stage.seconds);
  add("Time", time);
  return table + "</table>\n";
}

std::string scores_section(const Model& model, const Data& data) {
  ModelParts plain = model.truncated(2).parts();
  plain.whiten = Whitening::none;
  const auto title = [&](Index i) {
    return fmt::format("component {} ({:.1f}%)", i + 1, 100 * model.explained_variance_ratio()[i]);
  };
  return "<h2>The first two scores</h2>\n" +
         scatter_plot(in_memory(data_of(Model(std::move(plain)).transform(data.rows()))).view, data,
                      title(0), title(1));
}

/// A tenth, a third and all of the components.
std::vector<Index> shown_counts(Index components) {
  std::vector<Index> counts = {(components + 9) / 10, (components + 2) / 3, components};
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

Index tiles_that_fit(const Model& model, Index wanted, Index versions) {
  return std::clamp<Index>(kShownSheetValues / versions / model.n_features(), 1, wanted);
}

std::string worst_section(const Model& model, const Data& data) {
  if (model.noise_variance() == 0) {
    return "<h2>The worst reconstructed</h2>\n<p>The components explain all of the variance, so "
           "every sample is reconstructed exactly and there is nothing to rank.</p>\n";
  }
  std::vector<double> errors;
  for_each_chunk({}, data.rows(), [&](MatrixView chunk, Index /*first*/) {
    const std::vector<double> more = model.reconstruction_error(chunk);
    errors.insert(errors.end(), more.begin(), more.end());
  });
  std::vector<Index> rows = spread_rows(data.view.rows, data.view.rows);
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index a, Index b) { return errors[a] > errors[b]; });
  std::string section = fmt::format(
      "<h2>The worst reconstructed</h2>\n<p>Q is the squared distance from the reconstruction. Its "
      "median is {:.4g}.</p>\n"
      "<table><tr><th>Row</th><th>Q</th><th>{}</th><th>{}</th></tr>\n",
      errors[rows[rows.size() / 2]], data.names.empty() ? "" : "Name",
      data.labels.empty() ? "" : "Label");
  rows.resize(std::min(data.view.rows, tiles_that_fit(model, kShownSamples, 2)));
  for (const Index row : rows) {
    section += fmt::format("<tr><td>{}</td><td>{:.4g}</td><td>{}</td><td>{}</td></tr>\n", row,
                           errors[row], data.names.empty() ? "" : escaped(data.names[row]),
                           data.labels.empty() ? "" : escaped(data.labels[row]));
  }
  section += "</table>\n";
  if (!data.schema.image) return section;
  return section + image_element(reconstruction_sheet(model, data, rows, {model.n_components()}),
                                 "those samples above their reconstructions");
}

}  // namespace

void save_report(const std::filesystem::path& path, const Model& model, const Data& data,
                 const std::string& title) {
  if (data.view.empty()) throw InputError("a report needs data");
  std::string page =
      fmt::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n", kPageStart, escaped(title));
  page += fit_table(model, data);
  const auto ratios = model.explained_variance_ratio();
  if (!ratios.empty())
    page += "<h2>Variance</h2>\n<div class=\"pair\">" + scree_plot(ratios) +
            cumulative_plot(ratios) + "</div>\n";
  if (const auto& image = data.schema.image) {
    page +=
        "<h2>The mean and the components</h2>\n" +
        image_element(eigenface_sheet(model, *image, tiles_that_fit(model, kShownComponents, 1)),
                      "the mean and the components");
    const std::vector<Index> rows =
        spread_rows(data.view.rows, tiles_that_fit(model, kShownSamples, 4));
    page +=
        "<h2>Reconstructions</h2>\n" +
        image_element(reconstruction_sheet(model, data, rows, shown_counts(model.n_components())),
                      "samples above their reconstructions");
  }
  if (model.n_components() >= 2) page += scores_section(model, data);
  write_file(path, page + worst_section(model, data) + "</body></html>\n");
}

}  // namespace gpupca::io
