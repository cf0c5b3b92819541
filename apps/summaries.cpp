#include "apps/summaries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "apps/findings.hpp"
#include "io/base/names.hpp"
#include "io/model/report_json.hpp"

namespace gpupca::app {
namespace {

constexpr std::size_t kMostNotes = 12;

std::string shape_text(const std::optional<io::ImageShape>& image) {
  if (!image) return "";
  return fmt::format(" (images of {} x {}{})", image->height, image->width,
                     image->channels == 3 ? " x 3" : "");
}

std::string steps_text(const io::Preprocessing& steps) {
  std::string text = fmt::format("{} bits, {}", steps.bits, name_of(steps.colour));
  if (const auto& crop = steps.crop) {
    text += fmt::format(", cropped to {} x {}", crop->size.height, crop->size.width);
    if (crop->top && crop->left)
      text += fmt::format(" from row {} and column {}", *crop->top, *crop->left);
  }
  if (steps.resize)
    text += fmt::format(", resized to {} x {}", steps.resize->height, steps.resize->width);
  return text;
}

void add_image_shape(Json& json, const std::optional<io::ImageShape>& image) {
  if (!image) return;
  json["image_shape"] = {image->height, image->width, image->channels};
  json["pixel_order"] = name_of(image->order);
}

/// The largest of some values, and where it is.
std::string largest_text(const std::vector<double>& values, std::string_view unit) {
  const auto largest = std::max_element(values.begin(), values.end());
  return fmt::format("differ by at most {:.3g}{}, at component {}", *largest, unit,
                     largest - values.begin() + 1);
}

}  // namespace

void tell_input(Console& console, const io::Data& data) {
  const std::size_t labels = std::set(data.labels.begin(), data.labels.end()).size();
  console.say("read",
              fmt::format("{} samples of {} {} features{}{}", data.view.rows, data.view.cols,
                          name_of(data.view.type), shape_text(data.schema.image),
                          labels > 0 ? fmt::format(", with {} labels", labels) : ""));
  for (std::size_t i = 0; i < std::min(data.notes.size(), kMostNotes); ++i)
    console.say("", data.notes[i]);
  if (data.notes.size() > kMostNotes) console.say("", "and more, which --json lists");
  Json& input = console.json()["input"] = {{"n_samples", data.view.rows},
                                           {"n_features", data.view.cols},
                                           {"type", name_of(data.view.type)},
                                           {"n_labels", labels},
                                           {"passed_over", data.passed_over},
                                           {"skipped", data.skipped},
                                           {"notes", data.notes}};
  add_image_shape(input, data.schema.image);
}

void tell_gaps(Console& console, const GapReport& gaps) {
  if (gaps.dropped_rows + gaps.filled_cells == 0) return;
  console.json()["gaps"] = io::gaps_json(gaps);
  if (gaps.dropped_rows > 0)
    console.say("dropped", fmt::format("{} samples {}", gaps.dropped_rows,
                                       gaps.filled_cells > 0 ? "without any value from the fit"
                                                             : "with missing values"));
  if (gaps.filled_cells == 0) return;
  console.say("imputed", fmt::format("{} missing values from {} components, in {} iterations",
                                     gaps.filled_cells, gaps.components, gaps.iterations));
  if (!gaps.converged)
    console.say(
        "warning",
        "the imputation did not converge; try fewer components, or leave out nearly empty samples");
}

void tell_fit(Console& console, const io::SavedModel& saved, bool verbose) {
  const Model& model = saved.model;
  const Report& report = model.report();
  const auto ratios = model.explained_variance_ratio();
  const double share = std::accumulate(ratios.begin(), ratios.end(), 0.0);
  tell_gaps(console, report.gaps);
  console.say("components", fmt::format("{}, of rank {}, explain {:.2f}% of the variance",
                                        model.n_components(), report.rank, 100 * share));
  tell_components(console, saved);
  if (verbose) {
    console.say("solver",
                fmt::format("{} on {}, {:.3f} s, largest residual {:.1e}", name_of(report.solver),
                            name_of(report.backend), report.seconds, report.max_residual));
    console.say("reason", report.reason);
  }

  Json& json = console.json();
  json.update(Json::parse(io::report_json(model)));
  json["explained_share"] = share;
  json["explained_variance"] = model.parts().explained_variance;
  json["explained_variance_ratio"] = model.parts().explained_variance_ratio;
  json["whiten"] = name_of(model.parts().whiten);
  json["standardize"] = !model.parts().scale.empty();
  add_image_shape(json, saved.schema.image);
}

void tell_model(Console& console, const io::SavedModel& saved) {
  const Model& model = saved.model;
  console.say("fitted to", fmt::format("{} samples of {} features{}", model.n_samples(),
                                       model.n_features(), shape_text(saved.schema.image)));
  if (saved.schema.preprocessing) console.say("images", steps_text(*saved.schema.preprocessing));
  console.say("settings",
              fmt::format("{}, whitening {}, {}standardized{}", name_of(model.components().type()),
                          name_of(model.parts().whiten), model.parts().scale.empty() ? "not " : "",
                          model.subtracts_mean() ? "" : ", no mean subtracted"));
  tell_fit(console, saved, true);
}

void tell_embedding(Console& console, const Embedding& embedding) {
  const EmbeddingParts& parts = embedding.parts();
  const Report& report = parts.report;
  console.say("embedded",
              fmt::format("{} distinct samples in {} dimension(s), from {} neighbors each",
                          parts.samples.rows(), parts.values.size(), parts.neighbors));
  console.say("error",
              fmt::format("{:.6g}, the sum of the eigenvalues", embedding.reconstruction_error()));
  console.say("solver", fmt::format("{:.3f} s, largest residual {:.1e}", report.seconds,
                                    report.max_residual));
  console.say("reason", report.reason);
  Json& json = console.json();
  json.update({{"backend", name_of(report.backend)},
               {"reason", report.reason},
               {"n_distinct", parts.samples.rows()},
               {"n_components", parts.values.size()},
               {"n_neighbors", parts.neighbors},
               {"eigenvalues", parts.values},
               {"reconstruction_error", embedding.reconstruction_error()},
               {"max_residual", report.max_residual},
               {"seconds", {{"fit", report.seconds}}}});
  for (const StageTime& stage : report.stages) json["stages"][stage.name] = stage.seconds;
}

void tell_machine(Console& console, const Context& context) {
  console.say("gpupca", version());
  console.json()["version"] = version();
  for (const auto& [name, status] :
       {std::pair("cpu", context.cpu_status()), {"cuda", context.cuda_status()}}) {
    console.say(name, (status.available ? "" : "not available: ") + status.detail);
    console.json()[name] = {{"available", status.available}, {"detail", status.detail}};
  }
}

void tell_compression(Console& console, const io::Compression& compression) {
  const io::ImageShape shape = compression.picture.shape;
  console.say("read", fmt::format("{} x {} pixels, {}", shape.height, shape.width,
                                  shape.channels == 3 ? "in colour" : "gray"));
  console.say("components",
              fmt::format("{}, which take {:.1f}% as many numbers as the pixels",
                          fmt::join(compression.components, ", "), 100 * compression.stored_share));
  console.say("error", fmt::format("{:.4g} of the picture's norm; PSNR {:.2f} dB",
                                   compression.error, compression.psnr));
  console.json().update({{"n_components", compression.components},
                         {"stored_share", compression.stored_share},
                         {"error", compression.error},
                         {"psnr", compression.psnr}});
  add_image_shape(console.json(), shape);
}

void tell_comparison(Console& console, const io::Comparison& comparison) {
  console.say("compared", fmt::format("the first {} components", comparison.components));
  console.say("means", fmt::format("lie {:.3g} apart", comparison.mean_distance));
  console.say("variances", comparison.variance_differences.empty()
                               ? "are not in both files; give the data to measure them"
                               : largest_text(comparison.variance_differences, " of their size"));
  console.say("components", largest_text(comparison.component_angles, " degrees"));
  const std::vector<double>& angles = comparison.principal_angles;
  console.say("spans", fmt::format("have principal angles from {:.3g} to {:.3g} degrees",
                                   angles.front(), angles.back()));
  console.json().update({{"n_components", comparison.components},
                         {"mean_distance", comparison.mean_distance},
                         {"variance_differences", comparison.variance_differences},
                         {"component_angles", comparison.component_angles},
                         {"principal_angles", angles}});
  if (const auto& norms = comparison.reconstructions) {
    const auto share = [&](double norm) { return norm == 0 ? 0 : norm / norms->data; };
    console.say("rebuilt", fmt::format("data differs by {:.3g} in L2, {:.3g} of the data's norm",
                                       norms->gap, share(norms->gap)));
    console.say("errors", fmt::format("{:.8g} and {:.8g} of the data's norm", share(norms->error_a),
                                      share(norms->error_b)));
    console.json().update({{"reconstruction_gap", norms->gap},
                           {"relative_reconstruction_gap", share(norms->gap)},
                           {"relative_errors", {share(norms->error_a), share(norms->error_b)}}});
  }
}

}  // namespace gpupca::app
