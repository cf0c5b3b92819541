#include "apps/shared_options.hpp"

#include "apps/option_values.hpp"

namespace gpupca::app {
namespace {

void add_image_options(CLI::App& sub, Arguments& arguments) {
  io::LoadOptions& load = arguments.load;
  sub.option_defaults()->group("Image files");
  CLI::Option* crop =
      add_text(sub, "--crop", "HxW[@TOP,LEFT]", "Keep this window, by default the middle",
               [&](const std::string& text) { load.crop = parse_crop(text); });
  CLI::Option* resize =
      add_text(sub, "--resize", "HxW", "Then scale to this size",
               [&](const std::string& text) { load.resize = parse_size("--resize", text); });
  sub.add_flag_callback(
      "--color", [&] { load.colour = io::Preprocessing::Colour::rgb; },
      "Keep red, green and blue (default: convert to gray)");
  sub.add_flag_callback(
         "--lfw",
         [&load, resize] {
           const io::Preprocessing lfw = io::Preprocessing::lfw();
           load.crop = lfw.crop;
           if (resize->empty()) load.resize = lfw.resize;
           load.colour = load.colour.value_or(lfw.colour);
         },
         "Crop and scale as scikit-learn does for Labeled Faces in the Wild")
      ->excludes(crop);
  sub.add_option("--min-per-label", load.min_per_label, "Leave out sub-folders with fewer images")
      ->check(CLI::NonNegativeNumber);
  sub.add_flag("--skip-bad", load.skip_bad, "Leave out damaged images and odd sizes");
}

}  // namespace

void add_context(CLI::App& sub, Arguments& arguments) {
  ContextOptions& context = arguments.context;
  sub.option_defaults()->group("Computing");
  add_choice(sub, "--backend", io::kBackends, context.backend, "Where to compute (default: auto)");
  sub.add_option("--threads", context.threads, "Number of CPU threads (default: all cores)");
  sub.add_option("--memory-limit", context.memory_limit,
                 "Most memory to use, such as 512M; a larger input is streamed")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  add_text(sub, "--profile", "FILE",
           "Plan with the rates that gpupca-bench --save-profile measured",
           [&](const std::string& path) { context.profile = io::load_profile(path); });
}

CLI::Option* add_input(CLI::App& sub, Arguments& arguments, const std::string& name,
                       const std::string& help, bool has_output) {
  CLI::Option* input =
      add_path(sub, name, arguments.input, help)->required(has_output)->group("Options");
  if (has_output)
    add_path(sub, "--index", arguments.index, "Also write each row's file and label, .csv")
        ->group("Options");
  add_image_options(sub, arguments);
  add_array_options(sub, arguments);
  add_table_options(sub, arguments);
  add_context(sub, arguments);
  return input;
}

void add_shape_options(CLI::App& sub, Arguments& arguments) {
  io::LoadOptions& load = arguments.load;
  add_text(sub, "--image-shape", "HxW[x3]", "Treat each sample as an image of this shape",
           [&](const std::string& text) {
             load.image_shape = parse_shape("--image-shape", text, true);
           });
  add_choice(sub, "--pixel-order", io::kAxes, load.pixel_order,
             "Order of the pixels (default: columns in a .mat file, else rows)");
}

void add_array_options(CLI::App& sub, Arguments& arguments) {
  io::LoadOptions& load = arguments.load;
  sub.option_defaults()->group("Arrays and tables");
  sub.add_option("--variable", load.variable, "Name of the matrix in a .mat, .npz or .h5ad file")
      ->type_name("NAME");
  add_choice(sub, "--samples", io::kAxes, load.samples,
             "Whether the samples are rows or columns (default: rows; last axis of a .mat stack)");
  add_choice(sub, "--bands", io::kBands, load.bands,
             "Read a hyperspectral cube with its bands on this axis; each pixel is a sample");
  add_shape_options(sub, arguments);
  add_choice(sub, "--missing", io::kMissingRules, arguments.missing,
             "What to do about missing values: stop (default), leave out their samples, or "
             "estimate them");
}

void add_table_options(CLI::App& sub, Arguments& arguments) {
  io::LoadOptions& load = arguments.load;
  sub.option_defaults()->group("Tables");
  CLI::Option* header = sub.add_flag_callback(
      "--header", [&] { load.header = true; }, "The first line names the columns");
  sub.add_flag_callback(
         "--no-header", [&] { load.header = false; }, "No line names the columns")
      ->excludes(header);
  add_text(sub, "--decimal", "NAME", "The decimal mark", [&](const std::string& mark) {
    load.decimal = mark == "comma" ? ',' : '.';
  })->check(CLI::IsMember({"point", "comma"}));
  add_text(sub, "--delimiter", "CHARACTER", "The character between cells, or tab or space",
           [&](const std::string& text) { load.delimiter = parse_delimiter(text); });
  sub.add_option("--encoding", load.encoding, "The text's encoding, such as WINDOWS-1252")
      ->type_name("NAME");
  sub.add_option("--skip-rows", load.skip_rows, "Number of lines to leave out at the top");
  sub.add_option("--skip-footer", load.skip_footer, "Number of lines to leave out at the end");
  sub.add_option("--label-column", load.label_column,
                 "The column of labels: its name, or its number from 1")
      ->type_name("COLUMN");
  const auto add_columns = [&](const char* flag, auto& columns, const char* help) {
    sub.add_option(flag, columns, help)->type_name("COLUMN")->allow_extra_args(false)->take_all();
  };
  add_columns("--ignore-column", load.ignored_columns, "A column to leave out; may be repeated");
  add_columns("--keep-column", load.kept_columns,
              "A column to read as data although it looks like an id, a label or an axis");
}

}  // namespace gpupca::app
