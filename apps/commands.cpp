#include "apps/commands.hpp"

#include <fmt/format.h>

#include <chrono>

#include "apps/output.hpp"
#include "apps/summaries.hpp"

namespace gpupca::app {
namespace {

const std::initializer_list<std::string_view> kDataExtensions = {".npy", ".csv", ".mat"};

class Stopwatch {
 public:
  /// The seconds since the last lap.
  double lap() {
    const auto before = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The steps that the commands share.
class Steps {
 public:
  Steps(const Arguments& arguments, Console& console)
      : arguments_(arguments), console_(console), context_(with_progress(arguments.context)) {}

  [[nodiscard]] const Context& context() const { return context_; }

  [[nodiscard]] io::SavedModel model() const {
    io::SavedModel saved = io::load_model(arguments_.model, context_);
    saved.model = saved.model.on(context_);
    return saved;
  }

  [[nodiscard]] io::Data input() const {
    return told(io::load_data(arguments_.input, arguments_.load, context_));
  }

  [[nodiscard]] io::Data input_for(const io::SavedModel& saved) const {
    return told(io::load_data_for(saved, arguments_.input, arguments_.load, context_));
  }

  [[nodiscard]] io::Data told(io::Data data) const {
    require_spared(arguments_, data);
    tell_input(console_, data);
    return data;
  }

  void write(const char* role, const std::filesystem::path& path, const std::function<void()>& save,
             std::string_view detail = "") const {
    uninterrupted(save);
    console_.say("wrote", fmt::format("{}{}", path.string(), detail));
    console_.json()[role] = path.string();
  }

  void write_index(const io::Data& data) const {
    if (!arguments_.index.empty())
      write("index", arguments_.index, [&] { io::save_index(arguments_.index, data); });
  }

  void write_data(const io::Data& data, const std::string& variable) const {
    write(
        "output", arguments_.output, [&] { io::save_data(arguments_.output, data, variable); },
        fmt::format(": {} x {} {}", data.view.rows, data.view.cols, name_of(data.view.type)));
    console_.json().update({{"n_samples", data.view.rows}, {"n_columns", data.view.cols}});
    write_index(data);
  }

  /// `result` has a row for each of the input's.
  void write_result(Matrix result, const io::Data& input, std::vector<std::string> columns,
                    const std::string& variable) const {
    io::Data data = io::data_of(std::move(result));
    data.names = input.names;
    data.labels = input.labels;
    data.schema.feature_names = std::move(columns);
    write_data(data, variable);
  }

  void write_picture(const io::Picture& picture) const {
    write("output", arguments_.output, [&] { io::save_png(arguments_.output, picture); });
  }

 private:
  [[nodiscard]] ContextOptions with_progress(ContextOptions options) const {
    options.progress = [&console = console_](const Progress& progress) {
      console.show(progress);
      return true;
    };
    return options;
  }

  const Arguments& arguments_;
  Console& console_;
  Context context_;
};

io::ImageShape image_shape_to_draw(const Arguments& arguments, const io::Schema& schema) {
  std::optional<io::ImageShape> image =
      arguments.load.image_shape ? arguments.load.image_shape : schema.image;
  if (!image) throw InputError("the image shape is not known; give --image-shape HxW");
  image->order = arguments.load.pixel_order.value_or(schema.image ? schema.image->order
                                                                  : schema.usual_pixel_order);
  return *image;
}

}  // namespace

void run_fit(const Arguments& arguments, Console& console) {
  check_outputs(arguments, {".npz"});
  const Steps steps(arguments, console);
  Stopwatch watch;
  const io::Data data = steps.input();
  const double load_seconds = watch.lap();
  const io::SavedModel saved{fit(steps.context(), data.view, arguments.fit), data.schema};
  const double fit_seconds = watch.lap();
  tell_fit(console, saved);
  steps.write("output", arguments.output, [&] { io::save_model(arguments.output, saved); });
  steps.write_index(data);
  if (!arguments.report.empty()) {
    steps.write("report", arguments.report, [&] {
      io::save_report(arguments.report, saved.model.on(steps.context()), data,
                      "PCA of " + arguments.input.string());
    });
  }
  console.json()["seconds"] = {
      {"load", load_seconds}, {"fit", fit_seconds}, {"write", watch.lap()}};
}

void run_transform(const Arguments& arguments, Console& console) {
  check_outputs(arguments, kDataExtensions);
  const Steps steps(arguments, console);
  const io::SavedModel saved = steps.model();
  const io::Data data = steps.input_for(saved);
  steps.write_result(saved.model.transform(data.view), data,
                     io::schema_of_scores(saved).feature_names, "scores");
}

void run_inverse(const Arguments& arguments, Console& console) {
  check_outputs(arguments, kDataExtensions);
  const Steps steps(arguments, console);
  const io::SavedModel saved = steps.model();
  const io::Data scores =
      steps.told(io::load_scores_for(saved, arguments.input, arguments.load, steps.context()));
  steps.write_result(saved.model.inverse_transform(scores.view), scores, saved.schema.feature_names,
                     "data");
}

void run_reconstruct(const Arguments& arguments, Console& console) {
  const bool sheet = check_outputs(arguments, {".png", ".npy", ".csv", ".mat"}) == ".png";
  if (!sheet && arguments.counts.size() > 1)
    throw InputError("only a .png sheet takes several values of -k");
  const Steps steps(arguments, console);
  const io::SavedModel saved = steps.model();
  const std::vector<Index> counts =
      arguments.counts.empty() ? std::vector{saved.model.n_components()} : arguments.counts;
  const Model model = saved.model.truncated(*std::max_element(counts.begin(), counts.end()));
  io::Data data = steps.input_for(saved);
  console.json()["n_components"] = counts;
  if (!sheet)
    return steps.write_result(model.reconstruct(data.view), data, saved.schema.feature_names,
                              "data");
  data.schema.image = image_shape_to_draw(arguments, data.schema);
  const std::vector<Index> rows =
      io::spread_rows(data.view.rows, arguments.pictures.value_or(counts.size() > 1 ? 8 : 16));
  steps.write_picture(io::reconstruction_sheet(model, data, rows, counts));
  steps.write_index(data);
}

void run_eigenfaces(const Arguments& arguments, Console& console) {
  check_outputs(arguments, {".png"});
  const Steps steps(arguments, console);
  const io::SavedModel saved = steps.model();
  steps.write_picture(io::eigenface_sheet(saved.model, image_shape_to_draw(arguments, saved.schema),
                                          arguments.pictures.value_or(31)));
}

void run_convert(const Arguments& arguments, Console& console) {
  check_outputs(arguments, kDataExtensions);
  const Steps steps(arguments, console);
  steps.write_data(steps.input(), "data");
}

void run_compress(const Arguments& arguments, Console& console) {
  if (!arguments.output.empty()) check_outputs(arguments, {".png"});
  const Steps steps(arguments, console);
  const io::Compression compression =
      io::compress(steps.context(), io::load_picture(arguments.input), arguments.fit.components);
  tell_compression(console, compression);
  if (!arguments.output.empty()) steps.write_picture(compression.picture);
}

void run_compare(const Arguments& arguments, Console& console) {
  const Steps steps(arguments, console);
  io::SavedModel a = io::load_model_to_compare(arguments.model, steps.context());
  const io::SavedModel b = io::load_model_to_compare(arguments.other_model, steps.context());
  // Another program's file does not say how to read the data, so ours speaks for both.
  const bool a_is_foreign = a.model.report().reason.empty();
  if (a_is_foreign && a.model.n_features() == b.model.n_features()) a.schema = b.schema;
  const io::Data data = arguments.input.empty() ? io::Data() : steps.input_for(a);
  tell_comparison(console, io::compare(steps.context(), a, b, data.view));
}

void run_info(const Arguments& arguments, Console& console) {
  const Steps steps(arguments, console);
  if (arguments.model.empty()) return tell_machine(console, steps.context());
  tell_model(console, steps.model());
}

}  // namespace gpupca::app
