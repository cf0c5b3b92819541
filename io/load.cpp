// Recognises an input and hands it to its reader.

#include <fmt/format.h>

#include "io/csv.hpp"
#include "io/files.hpp"
#include "io/image.hpp"
#include "io/image_folder.hpp"
#include "io/mat.hpp"
#include "io/npz.hpp"
#include "io/vectors.hpp"

namespace gpupca::io {
namespace {

enum class InputKind { folder, image, array, archive, table };

void require_applicable(const LoadOptions& options, InputKind kind) {
  const auto refuse = [](bool wrongly_set, std::string_view names, std::string_view inputs) {
    if (wrongly_set) throw InputError(fmt::format("{}: only for {}", names, inputs));
  };
  const bool images = kind == InputKind::folder || kind == InputKind::image;
  refuse(!images && (options.crop || options.colour || options.resize),
         "--color, --crop, --resize, --lfw", "image files");
  refuse(kind != InputKind::folder && (options.min_per_label > 0 || options.skip_bad),
         "--min-per-label, --skip-bad", "folders of images");
  refuse(images && (options.samples || options.image_shape || options.pixel_order),
         "--samples, --image-shape, --pixel-order", "arrays and tables");
  refuse(kind != InputKind::archive && !options.variable.empty(), "--variable",
         "MAT-files and .npz archives");
  refuse(kind != InputKind::table &&
             (options.header || options.decimal || !options.label_column.empty() ||
              !options.ignored_columns.empty()),
         "--header, --decimal, --label-column, --ignore-column", "tables of text");
  if (options.image_shape)
    require_within_limit({options.image_shape->height, options.image_shape->width});
}

Data load_file(const std::filesystem::path& path, const Wanted& wanted) {
  Bytes file = read_file(path);
  const bool zipped = is_gzip(file.view);
  if (zipped) file = gunzip(file.view);
  const std::string_view bytes = file.view;
  if (bytes.empty()) throw FileError("it is empty");
  const std::string extension = extension_of(extension_of(path) == ".gz" ? path.stem() : path);
  const auto is = [&](bool recognised, InputKind kind) {
    if (recognised) require_applicable(wanted.options, kind);
    return recognised;
  };

  if (const std::optional<ElementType> type = vecs_type(extension);
      is(type.has_value(), InputKind::array)) {
    return oriented(parse_vecs(file, *type), Habit::numpy, wanted, "the array");
  }
  if (is(is_npy(bytes), InputKind::array))
    return samples_of(parse_npy(file), Habit::numpy, wanted, "the array");
  if (is(is_mat(bytes, extension), InputKind::archive)) {
    if (zipped) throw FileError("it is a gzipped MAT-file; unpack it first");
    return load_mat(path, bytes, wanted);
  }
  if (is(is_zip(bytes), InputKind::archive)) {
    const NpzReader archive(bytes);
    const std::vector<Variable> variables = archive.variables();
    if (variables.empty())
      throw FileError(
          "it is a zip archive without arrays; save a workbook as CSV, or unpack images");
    return load_variable(variables, Habit::numpy, wanted);
  }
  if (is(is_idx(bytes), InputKind::array))
    return samples_of(parse_idx(file), Habit::numpy, wanted, "the array");
  // A table's header may start as a PGM file does.
  const bool table = extension == ".csv" || extension == ".tsv";
  if (is(is_image(bytes) && !(table && is_text(bytes)), InputKind::image))
    return load_image(path, bytes, wanted);
  if (is(is_text(bytes), InputKind::table))
    return oriented(parse_csv(bytes, wanted), Habit::numpy, wanted, "the table");
  throw FileError(
      "it is not an image, a table of text, or a .npy, .npz, MAT, IDX, fvecs or bvecs file");
}

}  // namespace

Data load_wanted(const std::filesystem::path& path, const Wanted& wanted) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored))
    return reading(path, [&] { return load_file(path, wanted); });
  require_applicable(wanted.options, InputKind::folder);
  return load_image_folder(path, wanted);
}

Data load_data(const std::filesystem::path& path, const LoadOptions& options,
               const Context& context) {
  return load_wanted(path, {options, context.options()});
}

}  // namespace gpupca::io
