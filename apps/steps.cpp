#include "apps/steps.hpp"

#include <fmt/format.h>

#include "apps/findings.hpp"
#include "apps/output.hpp"
#include "apps/program.hpp"
#include "apps/summaries.hpp"
#include "io/base/files.hpp"

namespace gpupca::app {

Steps::Steps(const Arguments& given, Console& output, Turn turn)
    : arguments(given),
      console(output),
      lost_pages_before_(lost_pages()),
      turn_(std::move(turn)),
      for_files_(with_progress(BackendKind::cpu)) {
  if (!turn_) for_computing_.emplace(with_progress(arguments.context.backend));
}

ContextOptions Steps::with_progress(BackendKind backend) const {
  ContextOptions options = arguments.context;
  options.backend = backend;
  options.progress = [&output = console,
                      lost_before = lost_pages_before_](const Progress& progress) {
    if (lost_pages() != lost_before) throw io::InputLost();
    output.show(progress);
    return !is_asked_to_stop();
  };
  return options;
}

void Steps::require_no_lost_page() const {
  if (lost_pages() != lost_pages_before_) throw io::InputLost();
}

void Steps::guarded(const std::function<void()>& work) const {
  const io::CommitCheck check([this] { require_no_lost_page(); });
  try {
    work();
  } catch (const std::exception&) {
    require_no_lost_page();
    throw;
  }
  require_no_lost_page();
}

const Context& Steps::context() {
  if (!for_computing_) for_computing_ = turn_(with_progress(arguments.context.backend));
  return *for_computing_;
}

// An input that is held does not count against the limit, so beside a given one it must be small.
io::LoadOptions Steps::load_options(bool may_stream, Missing missing) const {
  io::LoadOptions options = arguments.load;
  options.missing = missing;
  options.keep_sparse = may_stream;
  if (may_stream && !options.stream_above)
    options.stream_above =
        for_files_.memory_limit() / (arguments.context.memory_limit > 0 ? 16 : 2);
  return options;
}

io::SavedModel Steps::model() const {
  return io::extension_of(arguments.model) == ".mat"
             ? io::load_model_from_mat(arguments.model, for_files_)
             : io::load_model(arguments.model, for_files_);
}

Missing Steps::error_or_drop() const {
  if (arguments.missing == Missing::impute)
    throw InputError(
        "this command has no components to impute from; run `gpupca impute` first, or use "
        "--missing drop");
  return arguments.missing.value_or(Missing::error);
}

io::Data Steps::input_to_fit(Missing missing) const {
  const bool may_stream = arguments.fit.components.rule != Components::Rule::intrinsic;
  return told(io::load_data(arguments.input, load_options(may_stream, missing), for_files_), false);
}

io::Data Steps::input(bool may_stream) const {
  const Missing missing = error_or_drop();
  return told(io::load_data(arguments.input, load_options(may_stream, missing), for_files_),
              missing == Missing::drop);
}

io::Data Steps::input_for(const io::SavedModel& saved, bool may_stream) const {
  const Missing missing = arguments.missing.value_or(
      saved.model.parts().missing == Missing::error ? Missing::error : Missing::impute);
  io::Data data =
      told(io::load_data_for(saved, arguments.input, load_options(may_stream, missing), for_files_),
           missing == Missing::drop);
  if (missing != Missing::impute || data.sparse || !is_floating_point(data.view.type)) return data;
  const Index incomplete = data.view.rows - std::ssize(complete_rows(for_files_, data.rows()));
  if (incomplete == 0) return data;
  console.say("imputed",
              fmt::format("the missing values of {} sample(s), from the model", incomplete));
  console.json()["gaps"] = {{"filled_rows", incomplete}};
  data = filled(saved.model, std::move(data));
  return may_stream ? data : io::in_memory(std::move(data), for_files_);
}

io::Data Steps::scores_for(const io::SavedModel& saved, bool draws) const {
  const Missing missing = error_or_drop();
  io::LoadOptions options = load_options(true, missing);
  if (draws) {
    options.image_shape.reset();
    options.pixel_order.reset();
  }
  return told(io::load_scores_for(saved, arguments.input, options, for_files_),
              missing == Missing::drop);
}

std::vector<double> Steps::take_weights(io::Data& data) const {
  const std::string name = arguments.weights.string();
  if (name.empty()) return {};
  const std::optional<Index> column = io::find_feature(data, name);
  std::error_code ignored;
  const bool is_file =
      exists(arguments.weights, ignored) && !is_directory(arguments.weights, ignored);
  if (column.has_value() == is_file) {
    throw InputError(
        is_file
            ? fmt::format("--weights {0} names both a column and a file; for the file, write ./{0}",
                          name)
            : fmt::format(
                  "--weights {} names no file, and no column of a table that is read as data",
                  name));
  }
  std::vector<double> weights = column ? io::take_feature(data, *column, for_files_)
                                       : io::load_vector_for(data, arguments.weights);
  console.say("weights", fmt::format("from {} {}{}", column ? "the column" : "the file", name,
                                     column ? ", which is no feature" : ""));
  return weights;
}

io::Data Steps::told(io::Data data, bool drops) const {
  require_spared(arguments, arguments.input, data);
  tell_input(console, data);
  if (!drops) return data;
  const Index rows = data.view.rows;
  data = io::without_incomplete_rows(std::move(data), for_files_);
  tell_gaps(console, {.dropped_rows = rows - data.view.rows});
  return data;
}

void Steps::write(const char* role, const std::filesystem::path& path,
                  const std::function<void()>& save, std::string_view detail) const {
  uninterrupted(save);
  console.say("wrote", fmt::format("{}{}", path.string(), detail));
  console.json()[role] = path.string();
}

void Steps::write_index(const io::Data& data) const {
  if (!arguments.index.empty())
    write("index", arguments.index, [&] { io::save_index(arguments.index, data); });
}

void Steps::write_data(const io::Data& data, const std::string& variable) const {
  write(
      "output", arguments.output,
      [&] { io::save_data(arguments.output, data, variable, for_files_); },
      fmt::format(": {} x {} {}", data.view.rows, data.view.cols, name_of(data.view.type)));
  console.json().update({{"n_samples", data.view.rows}, {"n_columns", data.view.cols}});
  write_index(data);
}

io::Data filled(const Model& model, io::Data data) {
  data.stream = model.impute(data.rows());
  data.view = io::data_of(*data.stream).view;
  data.sparse.reset();
  return data;
}

io::Data named_like(RowSource result, const io::Data& input, std::vector<std::string> columns) {
  io::Data data = io::data_of(std::move(result));
  data.names = input.names;
  data.labels = input.labels;
  data.schema.feature_names = std::move(columns);
  return data;
}

void Steps::write_result(RowSource result, const io::Data& input, std::vector<std::string> columns,
                         const std::string& variable) const {
  write_data(named_like(std::move(result), input, std::move(columns)), variable);
}

void Steps::write_plot(MatrixView points, const io::Data& input,
                       const std::vector<std::string>& titles) const {
  write_figure("plot", arguments.plot, io::scatter_figure(points, input, titles));
}

void Steps::write_figure(const char* role, const std::filesystem::path& path,
                         const io::Figure& figure) const {
  write(role, path, [&] { io::save_figure(path, figure); });
}

void Steps::write_table(const io::ResultTable& table) const {
  write("output", arguments.output, [&] { io::save_table(arguments.output, table); });
}

void Steps::write_model(const io::SavedModel& saved) const {
  const auto save =
      io::extension_of(arguments.output) == ".mat" ? io::save_model_as_mat : io::save_model;
  write("output", arguments.output, [&] { save(arguments.output, saved); });
  if (saved.gallery) tell_gallery(console, *saved.gallery);
}

}  // namespace gpupca::app
