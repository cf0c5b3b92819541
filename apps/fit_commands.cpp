// The commands that fit a model: fit and impute.

#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/findings.hpp"
#include "apps/output.hpp"
#include "apps/sheet_options.hpp"
#include "apps/summaries.hpp"
#include "core/base/arithmetic.hpp"

namespace gpupca::app {
namespace {

Model fit_data(const Context& context, const io::Data& data, const FitOptions& options) try {
  return data.sparse   ? fit(context, *data.sparse, options)
         : data.stream ? fit(context, *data.stream, options)
                       : fit(context, data.view, options);
} catch (const EmptyColumnError& error) {
  if (data.schema.feature_names.empty()) throw;
  throw InputError(fmt::format("the column '{}' has no value; leave it out with --ignore-column",
                               data.schema.feature_names[error.column()]));
}

/// The samples that a model has been fitted to, and their weights.
FitInput as_fitted(const Model& model, FitInput input) {
  const GapReport& gaps = model.report().gaps;
  if (gaps.filled_cells > 0) {
    input.data = filled(model, input.data);
  } else if (gaps.dropped_rows > 0) {
    if (!input.weights.empty()) {
      std::vector<double> weights;
      for (const Index row : complete_rows(model.context(), input.data.rows()))
        weights.push_back(input.weights[row]);
      input.weights = weights;
    }
    input.data.stream = input.data.rows();  // so that the complete rows are not copied
    input.data = io::without_incomplete_rows(input.data, model.context());
  }
  return input;
}

/// Without the folders around it, which are no concern of a report's readers.
std::string input_name(const std::filesystem::path& input) {
  const std::filesystem::path whole = absolute(input).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

}  // namespace

FitOptions FitInput::options(const Arguments& arguments, Missing missing) const {
  FitOptions all = arguments.fit;
  all.weights = weights;
  all.missing = missing;
  return all;
}

void check_fit(const Arguments& arguments) {
  if (arguments.gallery && arguments.output.empty())
    throw InputError("--gallery is kept in the model's file; name one with -o");
  check_optional_outputs(arguments, kModelExtensions);
}

FitInput read_fit_input(const Steps& steps, Missing missing) {
  Stopwatch watch;
  FitInput input{steps.input_to_fit(missing)};
  input.weights = steps.take_weights(input.data);
  input.load_seconds = watch.lap();
  return input;
}

void deliver_fit(Steps& steps, const Model& model, const FitInput& input) {
  const Arguments& arguments = steps.arguments;
  Stopwatch watch;
  io::SavedModel saved{model.on(steps.context()), input.data.schema};
  const FitInput fitted = as_fitted(saved.model, input);
  tell_fit(steps.console, saved, arguments.verbose);
  tell_notes(steps.console,
             io::dominance_notes(saved, input.is_whole ? fitted.data : io::Data(), fitted.weights));
  if (!arguments.output.empty()) {
    saved.model = calibrated(saved.model, fitted.data.rows(), fitted.weights);
    if (arguments.gallery) saved.gallery = enrolled(steps, Gallery(saved.model), fitted.data);
    steps.write_model(saved);
  }
  steps.write_index(input.data);
  if (!arguments.report.empty()) {
    steps.write("report", arguments.report, [&] {
      io::save_report(arguments.report, saved.model, fitted.data,
                      "PCA of " + input_name(arguments.input), fitted.weights);
    });
  }
  steps.console.json()["seconds"] = {
      {"load", input.load_seconds}, {"fit", model.report().seconds}, {"write", watch.lap()}};
}

void run_fit(Steps& steps) {
  check_fit(steps.arguments);
  const Missing missing = steps.arguments.missing.value_or(Missing::error);
  const FitInput input = read_fit_input(steps, missing);
  deliver_fit(steps, fit_data(steps.context(), input.data, input.options(steps.arguments, missing)),
              input);
}

void run_impute(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  const bool draws = is_figure(check_outputs(arguments, kDataOrFigureExtensions));
  FitInput input = read_fit_input(steps, Missing::impute);
  io::Data& data = input.data;
  if (draws) data.schema.image = image_shape_to_draw(arguments, data.schema);
  const Model model = fit_data(steps.context(), data, input.options(arguments, Missing::impute));
  tell_gaps(steps.console, model.report().gaps);
  if (!draws) return steps.write_data(filled(model, data), "data");
  // By default, the sheet shows samples that had gaps.
  std::vector<Index> incomplete;
  std::ranges::set_difference(indices_below(data.view.rows),
                              complete_rows(steps.context(), data.rows()),
                              std::back_inserter(incomplete));
  steps.write_figure(
      "output", arguments.output,
      io::imputation_figure(model, data, rows_to_draw(arguments, data, 16, incomplete),
                            arguments.sheet_columns.value_or(io::kSheetColumns)));
  steps.write_index(data);
}

}  // namespace gpupca::app
