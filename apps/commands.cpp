#include "apps/commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/output.hpp"
#include "apps/summaries.hpp"

namespace gpupca::app {
namespace {

const std::initializer_list<std::string_view> kDataExtensions = {".npy", ".csv", ".mat"};

/// Further samples are read as the first were. The schema says most of that; the other options
/// carry over to a file of the same kind.
io::LoadOptions options_for_more(const Arguments& arguments) {
  const bool same_kind = !is_directory(arguments.input) &&
                         arguments.input.extension() == arguments.new_input.extension();
  return same_kind ? arguments.load : io::LoadOptions{};
}

io::ImageShape image_shape_to_draw(const Arguments& arguments, const io::Schema& schema) {
  std::optional<io::ImageShape> image =
      arguments.load.image_shape ? arguments.load.image_shape : schema.image;
  if (!image) throw InputError("the image shape is not known; give --image-shape HxW");
  image->order = arguments.load.pixel_order.value_or(schema.image ? schema.image->order
                                                                  : schema.usual_pixel_order);
  return *image;
}

/// The samples that a model has been fitted to.
io::Data as_fitted(const Model& model, const io::Data& data) {
  const GapReport& gaps = model.report().gaps;
  if (gaps.filled_cells > 0) return filled(model, data);
  return gaps.dropped_rows > 0 ? io::without_incomplete_rows(data) : data;
}

Model fit_data(const Context& context, const io::Data& data, const FitOptions& options) try {
  return data.sparse   ? fit(context, *data.sparse, options)
         : data.stream ? fit(context, *data.stream, options)
                       : fit(context, data.view, options);
} catch (const EmptyColumnError& error) {
  if (data.schema.feature_names.empty()) throw;
  throw InputError(fmt::format("the column '{}' has no value; leave it out with --ignore-column",
                               data.schema.feature_names[error.column()]));
}

}  // namespace

void run_fit(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_outputs(arguments, {".npz"});
  Stopwatch watch;
  io::Data data = steps.input_to_fit(arguments.missing.value_or(Missing::error));
  const std::vector<double> weights = steps.take_weights(data);
  FitOptions options = arguments.fit;
  options.weights = weights;
  options.missing = arguments.missing.value_or(Missing::error);
  const double load_seconds = watch.lap();
  deliver_fit(steps, {fit_data(steps.context(), data, options), data.schema}, data, load_seconds);
}

void run_impute(Steps& steps) {
  check_outputs(steps.arguments, kDataExtensions);
  FitOptions options = steps.arguments.fit;
  options.missing = Missing::impute;
  io::Data data = steps.input_to_fit(options.missing);
  const std::vector<double> weights = steps.take_weights(data);
  options.weights = weights;
  const Model model = fit_data(steps.context(), data, options);
  tell_gaps(steps.console, model.report().gaps);
  steps.write_data(filled(model, data), "data");
}

void deliver_fit(Steps& steps, const io::SavedModel& saved, const io::Data& data,
                 double load_seconds) {
  const Arguments& arguments = steps.arguments;
  Stopwatch watch;
  tell_fit(steps.console, saved);
  steps.write("output", arguments.output, [&] { io::save_model(arguments.output, saved); });
  steps.write_index(data);
  if (!arguments.report.empty()) {
    steps.write("report", arguments.report, [&] {
      io::save_report(arguments.report, saved.model.on(steps.context()),
                      as_fitted(saved.model, data), "PCA of " + arguments.input.string());
    });
  }
  steps.console.json()["seconds"] = {
      {"load", load_seconds}, {"fit", saved.model.report().seconds}, {"write", watch.lap()}};
}

void run_transform(Steps& steps) {
  check_outputs(steps.arguments, kDataExtensions);
  const io::SavedModel saved = steps.model();
  const io::Data data = steps.input_for(saved, true);
  const Model model = saved.model.on(steps.context());
  const bool plots = !steps.arguments.plot.empty();
  if (plots && (model.n_components() == 0 || data.view.rows == 0))
    throw InputError("there is nothing to plot");
  // Scores that are as wide as the data are made a chunk at a time.
  const bool at_once = data.sparse && model.parts().whiten != Whitening::zca;
  const Matrix scores = at_once ? model.transform(*data.sparse) : Matrix();
  steps.write_result(at_once ? source_of(scores) : model.transform(data.rows()), data,
                     io::schema_of_scores(saved).feature_names, "scores");
  if (!plots) return;
  ModelParts first_two = model.truncated(std::min<Index>(2, model.n_components())).parts();
  if (first_two.whiten == Whitening::zca) first_two.whiten = Whitening::pca;
  const RowSource points = Model(std::move(first_two), steps.context()).transform(data.rows());
  steps.write_plot(io::in_memory(io::data_of(points)).view, data, {"PC1", "PC2"});
}

void run_inverse(Steps& steps) {
  check_outputs(steps.arguments, kDataExtensions);
  const io::SavedModel saved = steps.model();
  const io::Data scores = steps.scores_for(saved);
  steps.write_result(saved.model.on(steps.context()).inverse_transform(scores.rows()), scores,
                     saved.schema.feature_names, "data");
}

void run_reconstruct(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  const bool sheet = check_outputs(arguments, {".png", ".npy", ".csv", ".mat"}) == ".png";
  if (!sheet && arguments.counts.size() > 1)
    throw InputError("only a .png sheet takes several values of -k");
  const io::SavedModel saved = steps.model();
  const std::vector<Index> counts =
      arguments.counts.empty() ? std::vector{saved.model.n_components()} : arguments.counts;
  Model model = saved.model.truncated(*std::max_element(counts.begin(), counts.end()));
  io::Data data = steps.input_for(saved, true);
  model = model.on(steps.context());
  steps.console.json()["n_components"] = counts;
  if (!sheet)
    return steps.write_result(model.reconstruct(data.rows()), data, saved.schema.feature_names,
                              "data");
  data.schema.image = image_shape_to_draw(arguments, data.schema);
  const std::vector<Index> rows =
      io::spread_rows(data.view.rows, arguments.pictures.value_or(counts.size() > 1 ? 8 : 16));
  steps.write_picture(io::reconstruction_sheet(model, data, rows, counts));
  steps.write_index(data);
}

void run_eigenfaces(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_outputs(arguments, {".png"});
  const io::SavedModel saved = steps.model();
  steps.write_picture(io::eigenface_sheet(saved.model, image_shape_to_draw(arguments, saved.schema),
                                          arguments.pictures.value_or(31)));
}

void run_convert(Steps& steps) {
  check_outputs(steps.arguments, kDataExtensions);
  steps.write_data(steps.input(true), "data");
}

void run_compress(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  if (!arguments.output.empty()) check_outputs(arguments, {".png"});
  const io::Compression compression =
      io::compress(steps.context(), io::load_picture(arguments.input), arguments.fit.components);
  tell_compression(steps.console, compression);
  if (!arguments.output.empty()) steps.write_picture(compression.picture);
}

void run_compare(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  io::SavedModel a = io::load_model_to_compare(arguments.model, steps.context());
  const io::SavedModel b = io::load_model_to_compare(arguments.other_model, steps.context());
  // Another program's file does not say how to read the data, so ours speaks for both.
  const bool a_is_foreign = !a.schema.image && !a.schema.values && a.schema.feature_names.empty() &&
                            a.schema.samples == io::Axis::rows;
  if (a_is_foreign && a.model.n_features() == b.model.n_features()) a.schema = b.schema;
  const io::Data data = arguments.input.empty() ? io::Data() : steps.input_for(a, false);
  tell_comparison(steps.console, io::compare(steps.context(), a, b, data.view));
}

void run_lle(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_outputs(arguments, kDataExtensions);
  const io::Data data = steps.input(false);
  io::Data more;
  if (!arguments.new_input.empty()) {
    more =
        io::load_data_like(data, arguments.new_input, options_for_more(arguments), steps.context());
    require_spared(arguments, arguments.new_input, more);
  }
  const Embedding embedding = locally_linear_embedding(steps.context(), data.view, arguments.lle);
  const Matrix coordinates = embedding.coordinates();
  const Matrix placed = embedding.on(steps.context()).transform(more.view);
  tell_embedding(steps.console, embedding);
  std::vector<std::string> columns;
  for (Index i = 1; i <= coordinates.cols(); ++i) columns.push_back("LLE" + std::to_string(i));
  steps.write_result(source_of(coordinates), data, columns, "embedding");
  if (!arguments.plot.empty()) steps.write_plot(coordinates, data, columns);
  if (arguments.new_input.empty()) return;
  steps.write("new_output", arguments.new_output, [&] {
    io::save_data(arguments.new_output, named_like(source_of(placed), more, columns), "embedding");
  });
}

void run_dimension(Steps& steps) {
  const double dimension =
      intrinsic_dimension(steps.context(), steps.input(false).view, steps.arguments.dimension);
  steps.console.say("dimension", fmt::format("{:.6g}", dimension));
  steps.console.json()["dimension"] = dimension;
}

void run_info(Steps& steps) {
  if (steps.arguments.model.empty()) return tell_machine(steps.console, steps.context());
  tell_model(steps.console, steps.model());
}

}  // namespace gpupca::app
