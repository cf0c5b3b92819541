#include "apps/commands.hpp"

#include <fmt/format.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <numeric>

#include "apps/output.hpp"
#include "gpupca/io.hpp"

namespace gpupca::app {
namespace {

using Json = nlohmann::ordered_json;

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

void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string shape_text(const std::optional<io::ImageShape>& image) {
  if (!image) return "";
  return fmt::format(" (images of {} x {}{})", image->height, image->width,
                     image->channels == 3 ? " x 3" : "");
}

io::Data read_input(const Arguments& arguments, const Context& context) {
  io::Data data = io::load_data(arguments.input, context);
  if (!arguments.json) {
    fmt::print("read        {} samples of {} {} features{}{}\n", data.view.rows, data.view.cols,
               name_of(data.view.type), shape_text(data.image),
               data.passed_over > 0
                   ? fmt::format("; passed over {} other file(s)", data.passed_over)
                   : "");
  }
  return data;
}

/// Reads samples for a model. Images that are turned on their side have the right number of pixels.
io::Data read_input_for(const io::SavedModel& saved, const Arguments& arguments,
                        const Context& context) {
  io::Data data = read_input(arguments, context);
  if (saved.image && data.image && saved.image != data.image) {
    throw InputError(fmt::format("the model takes {} features{}, but the input has {}{}",
                                 saved.model.n_features(), shape_text(saved.image), data.view.cols,
                                 shape_text(data.image)));
  }
  return data;
}

double explained_share(const Model& model) {
  const auto ratios = model.explained_variance_ratio();
  return std::accumulate(ratios.begin(), ratios.end(), 0.0);
}

void print_summary(const Model& model) {
  const Report& report = model.report();
  fmt::print("components  {}, of rank {}, explain {:.2f}% of the variance\n", model.n_components(),
             report.rank, 100 * explained_share(model));
  const auto variances = model.explained_variance();
  if (!variances.empty()) {
    fmt::print("variances   {:.7g}{}\n",
               fmt::join(variances.first(std::min<std::size_t>(3, variances.size())), ", "),
               variances.size() > 3 ? fmt::format(", ..., {:.7g}", variances.back()) : "");
  }
  fmt::print("solver      {} on {}, {:.3f} s, largest residual {:.1e}\n", name_of(report.solver),
             name_of(report.backend), report.seconds, report.max_residual);
  fmt::print("reason      {}\n", report.reason);
}

Json model_json(const io::SavedModel& saved) {
  Json json = Json::parse(io::report_json(saved.model));
  json["explained_share"] = explained_share(saved.model);
  json["whiten"] = name_of(saved.model.parts().whiten);
  json["standardize"] = !saved.model.parts().scale.empty();
  if (const auto& image = saved.image)
    json["image_shape"] = {image->height, image->width, image->channels};
  return json;
}

void write_matrix(const Arguments& arguments, const Matrix& matrix) {
  uninterrupted([&] { io::save_npy(arguments.output, matrix); });
  fmt::print("wrote       {}: {} x {} {}\n", arguments.output.string(), matrix.rows(),
             matrix.cols(), name_of(matrix.type()));
}

void write_picture(const Arguments& arguments, const io::Picture& picture) {
  uninterrupted([&] { io::save_png(arguments.output, picture); });
  fmt::print("wrote       {}\n", arguments.output.string());
}

io::ImageShape image_shape_to_draw(const std::optional<io::ImageShape>& image) {
  if (image) return *image;
  throw InputError(
      "the image shape is not known: fit a folder of images or an n x height x width array");
}

void describe_machine(const Arguments& arguments) {
  const Context context(arguments.context);
  const BackendStatus cpu = context.cpu_status();
  const BackendStatus cuda = context.cuda_status();
  if (arguments.json) {
    return print_json({{"version", version()},
                       {"cpu", {{"available", cpu.available}, {"detail", cpu.detail}}},
                       {"cuda", {{"available", cuda.available}, {"detail", cuda.detail}}}});
  }
  fmt::print("gpupca      {}\ncpu         {}\ncuda        {}{}\n", version(), cpu.detail,
             cuda.available ? "" : "not available: ", cuda.detail);
}

}  // namespace

void run_fit(const Arguments& arguments) {
  check_output(arguments, {".npz"});
  const Context context(arguments.context);
  Stopwatch watch;
  const io::Data data = read_input(arguments, context);
  const double load_seconds = watch.lap();
  const io::SavedModel saved{fit(context, data.view, arguments.fit), data.image};
  const double fit_seconds = watch.lap();
  uninterrupted([&] { io::save_model(arguments.output, saved); });
  if (arguments.json) {
    Json json = model_json(saved);
    json["seconds"] = {{"load", load_seconds}, {"fit", fit_seconds}, {"write", watch.lap()}};
    return print_json(json);
  }
  print_summary(saved.model);
  fmt::print("wrote       {}\n", arguments.output.string());
}

void run_transform(const Arguments& arguments) {
  check_output(arguments, {".npy"});
  const Context context(arguments.context);
  const io::SavedModel saved = io::load_model(arguments.model, context);
  write_matrix(arguments, saved.model.transform(read_input_for(saved, arguments, context).view));
}

void run_inverse(const Arguments& arguments) {
  check_output(arguments, {".npy"});
  const Context context(arguments.context);
  const io::SavedModel saved = io::load_model(arguments.model, context);
  write_matrix(arguments, saved.model.inverse_transform(read_input(arguments, context).view));
}

void run_reconstruct(const Arguments& arguments) {
  const bool sheet = check_output(arguments, {".npy", ".png"}) == ".png";
  const Context context(arguments.context);
  const io::SavedModel saved = io::load_model(arguments.model, context);
  const io::Data data = read_input_for(saved, arguments, context);
  if (!sheet) return write_matrix(arguments, saved.model.reconstruct(data.view));
  const io::ImageShape image = image_shape_to_draw(saved.image ? saved.image : data.image);
  write_picture(arguments, io::reconstruction_sheet(saved.model, data.view, image,
                                                    arguments.pictures.value_or(16)));
}

void run_eigenfaces(const Arguments& arguments) {
  check_output(arguments, {".png"});
  const io::SavedModel saved = io::load_model(arguments.model);
  write_picture(arguments, io::eigenface_sheet(saved.model, image_shape_to_draw(saved.image),
                                               arguments.pictures.value_or(31)));
}

void run_info(const Arguments& arguments) {
  if (arguments.model.empty()) return describe_machine(arguments);
  const io::SavedModel saved = io::load_model(arguments.model);
  if (arguments.json) return print_json(model_json(saved));
  const Model& model = saved.model;
  fmt::print("fitted to   {} samples of {} features{}\n", model.n_samples(), model.n_features(),
             shape_text(saved.image));
  fmt::print("settings    {}, whitening {}, {}standardised\n", name_of(model.components().type()),
             name_of(model.parts().whiten), model.parts().scale.empty() ? "not " : "");
  print_summary(model);
}

}  // namespace gpupca::app
