// Recognizes an input and hands it to its reader.

#include <fmt/format.h>

#include "io/array/mat.hpp"
#include "io/array/matrix_market.hpp"
#include "io/array/npz.hpp"
#include "io/array/sparse_files.hpp"
#include "io/array/value_range.hpp"
#include "io/array/vectors.hpp"
#include "io/base/derived_data.hpp"
#include "io/base/files.hpp"
#include "io/base/text_file.hpp"
#include "io/image/image.hpp"
#include "io/image/image_folder.hpp"
#include "io/table/csv.hpp"

namespace gpupca::io {
namespace {

enum class InputKind { folder, cells, image, array, archive, table };

void require_applicable(const LoadOptions& options, InputKind kind) {
  using Fields = std::initializer_list<std::pair<const char*, bool>>;  // and whether each is set
  const auto only_for = [](std::string_view inputs, bool is_such, Fields fields) {
    Remedy remedy{"read this input", {}, true};
    for (const auto& [field, is_set] : fields) {
      if (is_set) remedy.settings.push_back({field});
    }
    if (is_such || remedy.settings.empty()) return;
    throw OptionError(fmt::format("an option is only for {}", inputs), {remedy});
  };
  const bool images = kind == InputKind::folder || kind == InputKind::image;
  only_for("image files", images,
           {{"colour", options.colour.has_value()},
            {"crop", options.crop.has_value()},
            {"resize", options.resize.has_value()}});
  only_for("folders of images", kind == InputKind::folder,
           {{"min_per_label", options.min_per_label > 0}, {"skip_bad", options.skip_bad}});
  only_for("arrays and tables", !images && kind != InputKind::cells,
           {{"samples", options.samples.has_value()},
            {"image_shape", options.image_shape.has_value()},
            {"pixel_order", options.pixel_order.has_value()}});
  only_for("MAT-files, .npz archives and .h5ad files", kind == InputKind::archive,
           {{"variable", !options.variable.empty()}});
  only_for("tables of text", kind == InputKind::table,
           {{"header", options.header.has_value()},
            {"decimal", options.decimal.has_value()},
            {"label_column", !options.label_column.empty()},
            {"ignored_columns", !options.ignored_columns.empty()},
            {"kept_columns", !options.kept_columns.empty()},
            {"skip_rows", options.skip_rows.has_value()},
            {"skip_footer", options.skip_footer.has_value()},
            {"delimiter", options.delimiter.has_value()},
            {"encoding", !options.encoding.empty()}});
  only_for("stacks and matrices, not for a cube with bands", !options.bands,
           {{"samples", options.samples.has_value()},
            {"image_shape", options.image_shape.has_value()},
            {"pixel_order", options.pixel_order.has_value()}});
  only_for("arrays, such as .npy files and MAT-files",
           kind == InputKind::array || kind == InputKind::archive,
           {{"bands", options.bands.has_value()}});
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
  const auto is = [&](bool recognized, InputKind kind) {
    if (recognized) require_applicable(wanted.options, kind);
    return recognized;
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
    if (wanted.options.variable.empty() && is_scipy_sparse(archive))
      return load_scipy_sparse(archive, wanted);
    const std::vector<Variable> variables = archive.variables();
    if (variables.empty())
      throw FileError(
          "it is a zip archive without arrays; save a workbook as CSV, or unpack images");
    return load_variable(variables, Habit::numpy, wanted);
  }
  if (is(is_hdf5(bytes), InputKind::archive)) {
    if (zipped) throw FileError("it is a gzipped HDF5 file; unpack it first");
    return load_h5ad(path, wanted);
  }
  if (is(is_matrix_market(bytes), InputKind::array)) return load_matrix_market(bytes, wanted);
  if (is(is_idx(bytes), InputKind::array))
    return samples_of(parse_idx(file), Habit::numpy, wanted, "the array");
  // A table's header may start as a PGM file does.
  const bool table = extension == ".csv" || extension == ".tsv";
  if (is(is_image(bytes) && !(table && is_text(bytes)), InputKind::image))
    return load_image(path, bytes, wanted);
  if (is(is_text(bytes) || !wanted.options.encoding.empty(), InputKind::table))
    return oriented(parse_csv(bytes, wanted), Habit::numpy, wanted, "the table");
  throw FileError(
      "it is not an image, a table of text, or a .npy, .npz, MAT, .h5ad, Matrix Market, IDX, "
      "fvecs or bvecs file");
}

}  // namespace

Data detail::load_wanted(const std::filesystem::path& path, const Wanted& wanted) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  const auto cells = is_folder ? cell_ranger_matrix(path) : std::nullopt;
  if (is_folder) require_applicable(wanted.options, cells ? InputKind::cells : InputKind::folder);
  if (is_folder && !cells) return load_image_folder(path, wanted);
  Data data =
      cells ? load_cell_ranger(*cells) : reading(path, [&] { return load_file(path, wanted); });
  if (wanted.options.bands && !data.schema.bands)
    throw OptionError(path.string() + " is no cube of three dimensions",
                      {{"read it", {{"bands"}}, true}});
  if (!data.schema.preprocessing) data.schema.values = sampled_range(data);
  if (data.sparse && !wanted.options.keep_sparse)
    return in_memory(std::move(data), Context({.memory_limit = wanted.context.memory_limit}));
  return data;
}

std::vector<double> load_vector_for(const Data& data, const std::filesystem::path& path) {
  const Index count = data.view.rows;
  Data file;
  try {
    file = load_wanted(path, {.options = {}, .features = count});
  } catch (const OptionError& error) {
    throw FileError(
        error.cause() +
        "; save the numbers as one column, with at most a name for it and for each row");
  }
  if (data.schema.bands && file.view.rows * file.view.cols == count && file.view.rows > 1) {
    // An image with a number for each of a cube's pixels, which is flattened as the cube was.
    const MatrixView image =
        data.schema.usual_pixel_order == Axis::rows ? file.view : file.view.transposed();
    const Matrix flat(image, ElementType::float64);
    return {flat.values<double>().begin(), flat.values<double>().end()};
  }
  const bool is_row = file.view.rows == 1;
  const MatrixView column = is_row ? file.view.transposed() : file.view;
  if (column.rows != count || column.cols != 1) {
    throw FileError(fmt::format(
        "{}: it has {} x {} numbers, not a column or a row with one for each of the {} samples",
        path.string(), file.view.rows, file.view.cols, count));
  }
  // Where both name their samples, the names say which number is whose.
  const std::vector<std::string>& names = is_row ? file.schema.feature_names : file.names;
  const bool are_named = !names.empty() && !data.names.empty();
  const std::vector<Index> places =
      are_named ? positions_of(data.names, names) : std::vector<Index>();
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) {
    if (are_named && places[i] == kAbsent)
      throw FileError(
          fmt::format("{}: it has no number for {}", path.string(), excerpt(data.names[i])));
    values[i] = column(are_named ? places[i] : i, 0);
  }
  return values;
}

Data load_data(const std::filesystem::path& path, const LoadOptions& options,
               const Context& context) {
  return load_wanted(path, {options, context.options()});
}

}  // namespace gpupca::io
