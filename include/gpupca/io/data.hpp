#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpupca/context.hpp"
#include "gpupca/io/option_error.hpp"
#include "gpupca/matrix.hpp"
#include "gpupca/missing.hpp"
#include "gpupca/row_source.hpp"
#include "gpupca/sparse.hpp"

namespace gpupca::io {

enum class Axis { rows, columns };

/// Where an array of three dimensions has its bands, if each of its pixels is a sample.
enum class Bands { first, last };

/// How a sample's features form a picture.
struct ImageShape {
  Index height = 0;
  Index width = 0;
  Index channels = 1;  ///< 1 for gray, 3 for red, green and blue
  /// rows: row after row, with each pixel's channels together, as in NumPy and image files.
  /// columns: column after column, and one channel after the other, as in MATLAB.
  Axis order = Axis::rows;

  [[nodiscard]] Index size() const { return height * width * channels; }
  [[nodiscard]] Index feature_at(Index y, Index x, Index channel) const {
    return order == Axis::rows ? (y * width + x) * channels + channel
                               : (channel * width + x) * height + y;
  }
  bool operator==(const ImageShape&) const = default;
};

struct Size {
  Index height = 0;
  Index width = 0;
  bool operator==(const Size&) const = default;
};

/// A window of an image. Without a corner it is centered.
struct Crop {
  Size size;
  std::optional<Index> top = {};
  std::optional<Index> left = {};
};

/// What is done to each image file, in this order, once it is upright.
struct Preprocessing {
  enum class Colour { luma, channel_mean, rgb };

  std::optional<Crop> crop = {};
  Colour colour = Colour::luma;     ///< the first two are ways to gray
  std::optional<Size> resize = {};  ///< bicubic, with antialiasing
  int bits = 0;                     ///< 8 or 16; 0 takes 16 if any image has that many

  /// scikit-learn's treatment of Labeled Faces in the Wild.
  static Preprocessing lfw() {
    return {Crop{{125, 94}, 70, 78}, Colour::channel_mean, Size{62, 47}};
  }
};

/// What a column of a table holds.
enum class ColumnRole { feature, name, label, ignored };

/// How a table of text was read.
struct TableFormat {
  struct Column {
    Index index = 0;   ///< from 0
    std::string name;  ///< empty without a header
    ColumnRole role = ColumnRole::ignored;
  };
  /// Lines that LoadOptions::skip_rows or skip_footer left out.
  struct Lines {
    Index count = 0;
    std::uint32_t checksum = 0;  ///< their CRC-32, by which they are recognized in another file
  };

  std::string encoding = {};  ///< empty for UTF-8, or text with a byte-order mark
  char delimiter = ',';
  std::optional<char> decimal = {};  ///< unset if no number showed it
  bool header = false;               ///< whether a line named the columns
  std::optional<Lines> above = {};
  std::optional<Lines> below = {};
  Index n_columns = 0;
  std::vector<Column> columns = {};  ///< those that are not features, or are by `kept_columns`
};

/// The element type of some data, and the range of a sample of its values.
struct ValueRange {
  ElementType type = ElementType::float64;
  double min = 0;
  double max = 0;
};

/// What the features are and how they were read. A model keeps it, to read new data alike.
struct Schema {
  std::optional<ImageShape> image = {};
  std::optional<Preprocessing> preprocessing = {};  ///< set if they came from image files
  std::vector<std::string> feature_names = {};      ///< from a table's header
  Axis samples = Axis::rows;                        ///< where the file had them
  Axis usual_pixel_order = Axis::rows;    ///< in that kind of file, for an image shape given later
  std::optional<TableFormat> table = {};  ///< set if they came from a table of text
  std::string variable = {};              ///< their name in a MAT-file or .npz archive
  std::optional<ValueRange> values = {};  ///< set if they came from an array or a table
  std::optional<Bands> bands = {};        ///< set if they are the bands of a cube
};

/// Samples that have been read. Copies share their memory.
struct Data {
  MatrixView view;                    ///< a sample per row
  std::shared_ptr<const void> owner;  ///< keeps the view's memory
  /// Set if the samples are read as they are needed. The view then has only their type and shape.
  std::optional<RowSource> stream;
  Schema schema;
  /// For each row, or empty: its file relative to the folder, or a table's text.
  std::vector<std::string> names;
  std::vector<std::string> labels;  ///< for each row, or empty
  Index passed_over = 0;            ///< files that are not images
  Index skipped = 0;                ///< bad images, with skip_bad
  std::vector<std::string> notes;   ///< how the input was understood, for the user to check
  /// Set by LoadOptions::keep_sparse, as CSR. `stream` then gives the same rows made dense.
  std::optional<SparseView> sparse = {};

  [[nodiscard]] RowSource rows() const { return stream ? *stream : source_of(view); }
};

/// An option that does not apply to the input is an error. docs/input.md describes them all.
struct LoadOptions {
  /// A folder of images, or a .npy or IDX file, of more bytes than this gives a stream.
  std::optional<Index> stream_above = {};

  // Image files.
  std::optional<Crop> crop = {};
  std::optional<Preprocessing::Colour> colour = {};
  std::optional<Size> resize = {};
  Index min_per_label = 0;  ///< leave out labels with fewer images
  bool skip_bad = false;    ///< leave out images that are damaged or of another size than most

  // Arrays and tables.
  std::string variable = {};  ///< of a MAT-file, .npz archive or .h5ad file
  std::optional<Axis> samples = {};
  std::optional<ImageShape> image_shape = {};  ///< its order is not used
  std::optional<Axis> pixel_order = {};        ///< unset: columns in a MAT-file, else rows

  // Tables. A column is given by its name, or by its number from 1. "@2" is always the second.
  std::optional<bool> header = {};
  std::optional<char> decimal = {};  ///< '.' or ','
  std::string label_column = {};
  std::vector<std::string> ignored_columns = {};
  /// Columns to read as data although they look like identifiers, labels or an axis.
  std::vector<std::string> kept_columns = {};
  std::optional<Index> skip_rows = {};    ///< lines to leave out at the top of the file
  std::optional<Index> skip_footer = {};  ///< and at its end; 0 says that no row is a total
  std::optional<char> delimiter = {};     ///< a space stands for any run of spaces and tabs
  std::string encoding = {};              ///< one of iconv's names

  /// A sparse matrix stays sparse, and is not made dense. For other inputs it changes nothing.
  bool keep_sparse = false;
  /// Unless this is `error`, a table's missing cells are read as NaN. Give FitOptions the same
  /// value.
  Missing missing = Missing::error;
  /// The array is a hyperspectral cube: each pixel is a sample, and each band a feature.
  std::optional<Bands> bands = {};
};

/// Reads a folder of images, or one file of any format in docs/input.md, on the context's threads.
GPUPCA_API Data load_data(const std::filesystem::path& path, const LoadOptions& options = {},
                          const Context& context = {});

/// Writes .npy, .csv or .mat by the path's extension. The data's names and labels go into the last
/// two, and its image shape into the first and last. `variable` names the matrix in a MAT-file.
GPUPCA_API void save_data(const std::filesystem::path& path, const Data& data,
                          const std::string& variable = "data", const Context& context = {});
/// Writes a CSV file of each row's number, name and label.
GPUPCA_API void save_index(const std::filesystem::path& path, const Data& data);

/// Data that owns `matrix`.
GPUPCA_API Data data_of(Matrix matrix);
GPUPCA_API Data data_of(RowSource stream);
GPUPCA_API Data data_of(SparseMatrix matrix);
/// The same data with its stream read, if it has one. Throws MemoryError beyond the context's
/// limit.
GPUPCA_API Data in_memory(Data data, const Context& context = {});

/// The data without the rows that hold NaN, and without their names and labels. Rows that have no
/// names are named by their numbers in `data`. Sparse data stays as it is.
GPUPCA_API Data without_incomplete_rows(Data data, const Context& context = {});

/// The one feature that a table's column gives, if any. The column is named as in LoadOptions.
GPUPCA_API std::optional<Index> find_feature(const Data& data, const std::string& column);
/// Takes a feature out of the data, and returns its values. Throws InputError if there is no such
/// feature.
GPUPCA_API std::vector<double> take_feature(Data& data, Index feature, const Context& context = {});
/// Reads a file that has one number for each of the data's samples, as a column or a row.
GPUPCA_API std::vector<double> load_vector_for(const Data& data, const std::filesystem::path& path);

/// Throws now what writing to `path` would throw later.
GPUPCA_API void require_writable(const std::filesystem::path& path);

}  // namespace gpupca::io
