#include "apps/commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/findings.hpp"
#include "apps/output.hpp"
#include "apps/sheet_options.hpp"
#include "apps/summaries.hpp"

namespace gpupca::app {
namespace {

/// Further samples are read as the first were. The schema says most of that; the other options
/// carry over to a file of the same kind.
io::LoadOptions options_for_more(const Arguments& arguments) {
  const bool same_kind = !is_directory(arguments.input) &&
                         arguments.input.extension() == arguments.new_input.extension();
  return same_kind ? arguments.load : io::LoadOptions{};
}

/// The model, with only the components that -k asks for.
io::SavedModel leading_model(const Steps& steps) {
  io::SavedModel saved = steps.model();
  if (steps.arguments.leading) saved.model = saved.model.truncated(*steps.arguments.leading);
  return saved;
}

/// The part of the model that the scores are of. Columns PC1 to PCj are what `transform -k j`
/// writes.
Model model_of_scores(const io::SavedModel& saved, const io::Data& scores, bool has_count) {
  const Model& model = saved.model;
  if (model.parts().whiten == Whitening::zca) return model;
  const std::vector<std::string> all = io::schema_of_scores(saved).feature_names;
  const std::vector<std::string>& names = scores.schema.feature_names;
  const auto is_ours = [&](const std::string& name) { return std::ranges::count(all, name) > 0; };
  if (!names.empty() && names.size() <= all.size() && std::ranges::any_of(names, is_ours)) {
    if (!std::equal(names.begin(), names.end(), all.begin()) &&
        std::ranges::all_of(names, [](const std::string& name) { return name.starts_with("PC"); }))
      throw InputError(
          fmt::format("the scores' columns must be PC1 to PC{}, in this order", names.size()));
    if (!has_count && std::ranges::all_of(names, is_ours))
      return model.truncated(std::ssize(names));
  }
  if (scores.view.cols < model.n_components()) {
    throw InputError(
        fmt::format("the model takes {0} scores per sample, but the input has {1}; if those are "
                    "the first {1}, give -k {1}",
                    model.n_components(), scores.view.cols));
  }
  return model;
}

/// The data's reconstructions. Each pass over them leaves its error in `error`, which must outlive
/// them.
RowSource measured_reconstruction(const Model& model, const io::Data& data,
                                  ReconstructionError& error) {
  const RowSource plain = model.reconstruct(data.rows());
  return mapped(model.context(), data.rows(), plain.type, plain.cols,
                [&error, plain, quiet = model.on(model.context().without_progress())](
                    MatrixView rows, Index first, MutableView rebuilt) {
                  try {
                    quiet.reconstruct(rows, rebuilt);
                  } catch (const InputError&) {
                    plain.read(first,
                               rebuilt);  // which fails with the source's numbers for the rows
                    throw;
                  }
                  if (first == 0) error = {};
                  error.add(rows, rebuilt);
                });
}

}  // namespace

void run_transform(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  const bool draws = is_figure(check_outputs(arguments, kDataOrFigureExtensions));
  const io::SavedModel saved = leading_model(steps);
  const bool is_zca = saved.model.parts().whiten == Whitening::zca;
  if (draws && !is_zca)
    throw InputError("only ZCA-whitened scores are images; to draw other scores, use --plot");
  const io::Data data = steps.input_for(saved, true);
  const Model model = saved.model.on(steps.context());
  const bool plots = !arguments.plot.empty();
  if (plots && (model.n_components() == 0 || data.view.rows == 0))
    throw InputError("there is nothing to plot");
  // Scores that are as wide as the data are made a chunk at a time.
  const bool at_once = data.sparse && !is_zca;
  const Matrix scores = at_once ? model.transform(*data.sparse) : Matrix();
  io::Data result = named_like(at_once ? source_of(scores) : model.transform(data.rows()), data,
                               io::schema_of_scores(saved).feature_names);
  draws ? write_sheet(steps, std::move(result), data.schema) : steps.write_data(result, "scores");
  if (!plots) return;
  const Model first_two = model.truncated(std::min<Index>(2, model.n_components()))
                              .whitened(is_zca ? Whitening::pca : model.parts().whiten);
  steps.write_plot(io::in_memory(io::data_of(first_two.transform(data.rows()))).view, data,
                   {"PC1", "PC2"});
}

void run_inverse(Steps& steps) {
  const bool draws = is_figure(check_outputs(steps.arguments, kDataOrFigureExtensions));
  const io::SavedModel saved = leading_model(steps);
  const io::Data scores = steps.scores_for(saved, draws);
  const Model model = model_of_scores(saved, scores, steps.arguments.leading.has_value());
  io::Data result = named_like(model.on(steps.context()).inverse_transform(scores.rows()), scores,
                               saved.schema.feature_names);
  draws ? write_sheet(steps, std::move(result), saved.schema) : steps.write_data(result, "data");
}

void run_reconstruct(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  const bool draws = is_figure(check_outputs(arguments, kDataOrFigureExtensions));
  if (!draws && arguments.counts.size() > 1)
    throw InputError("only a .png or .svg sheet takes several values of -k");
  const io::SavedModel saved = steps.model();
  const std::vector<Index> counts =
      arguments.counts.empty() ? std::vector{saved.model.n_components()} : arguments.counts;
  Model model = saved.model.truncated(std::ranges::max(counts));
  io::Data data = steps.input_for(saved, true);
  model = model.on(steps.context());
  std::vector<ReconstructionError> errors(counts.size());
  if (draws) {
    data.schema.image = image_shape_to_draw(arguments, data.schema);
    const io::Figure sheet = io::reconstruction_figure(
        model, data, rows_to_draw(arguments, data, counts.size() > 1 ? 8 : 16), counts,
        arguments.sheet_columns.value_or(io::kSheetColumns));
    for (std::size_t i = 0; i < counts.size(); ++i) {
      for_each_chunk(steps.context(),
                     measured_reconstruction(model.truncated(counts[i]), data, errors[i]),
                     [](MatrixView /*rebuilt*/, Index /*first*/) {});
    }
    steps.write_figure("output", arguments.output, sheet);
    steps.write_index(data);
  } else {
    steps.write_result(measured_reconstruction(model, data, errors[0]), data,
                       saved.schema.feature_names, "data");
  }
  tell_reconstruction(steps.console, counts, errors);
}

void run_eigenfaces(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_outputs(arguments, kFigureExtensions);
  const io::SavedModel saved = steps.model();
  steps.write_figure("output", arguments.output,
                     io::eigenface_figure(saved.model, image_shape_to_draw(arguments, saved.schema),
                                          arguments.pictures.value_or(31),
                                          arguments.sheet_columns.value_or(io::kSheetColumns)));
}

void run_loadings(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_optional_outputs(arguments, {".csv"});
  const io::SavedModel saved = leading_model(steps);
  const io::ResultTable table = io::loadings_table(saved, arguments.loading);
  tell_loadings(steps.console, saved.model, table, arguments.loading, arguments.output.empty());
  if (!arguments.output.empty()) steps.write_table(table);
}

void run_outliers(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_optional_outputs(arguments, {".csv"});
  io::SavedModel saved = steps.model();
  const io::Data data = steps.input_for(saved, true);
  Model model = saved.model.on(steps.context());
  if (!model.parts().residual_spectrum && model.residual_variance() > 0) {
    model = calibrated(model, data.rows());
    tell_notes(steps.console, {model.parts().residual_spectrum
                                   ? "The model does not say how its residuals vary, so the limit "
                                     "of Q takes that from this input."
                                   : "The model does not say how its residuals vary, so the limit "
                                     "of Q is the highest that it allows."});
  }
  saved.model = model.truncated(arguments.leading.value_or(model.n_components()));
  const Outliers outliers = find_outliers(saved.model, data.rows(), arguments.alpha);
  tell_outliers(steps.console, saved, data, outliers, arguments.alpha);
  if (!arguments.output.empty()) steps.write_table(io::outlier_table(saved, data, outliers));
}

void run_convert(Steps& steps) {
  const bool draws = is_figure(check_outputs(steps.arguments, kDataOrFigureExtensions));
  const io::Data data = steps.input(true);
  draws ? write_sheet(steps, data, data.schema) : steps.write_data(data, "data");
}

void run_compress(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_optional_outputs(arguments, {".png"});
  const io::Compression compression =
      io::compress(steps.context(), io::load_picture(arguments.input), arguments.fit.components);
  tell_compression(steps.console, compression);
  if (arguments.output.empty()) return;
  steps.write("output", arguments.output,
              [&] { io::save_png(arguments.output, compression.picture); });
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
  const io::SavedModel saved = steps.model();
  tell_model(steps.console, saved);
  if (saved.gallery) tell_gallery(steps.console, *saved.gallery);
}

}  // namespace gpupca::app
