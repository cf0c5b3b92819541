#include <algorithm>

#include "io/array/mat.hpp"
#include "io/array/npy.hpp"
#include "io/base/derived_data.hpp"
#include "io/base/files.hpp"
#include "io/table/csv.hpp"

namespace gpupca::io {
namespace {

/// Images go upright, n x height x width (x 3).
void save_npy(const std::filesystem::path& path, const Data& data, const Context& context) {
  const std::optional<ImageShape>& image = data.schema.image;
  std::vector<Index> shape = {data.view.rows, data.view.cols};
  if (image) shape = {data.view.rows, image->height, image->width};
  if (image && image->channels > 1) shape.push_back(image->channels);
  const bool reorder = image && image->order != Axis::rows;
  const std::vector<Index> upright =
      reorder ? pixel_permutation(*image, Axis::rows) : std::vector<Index>();

  NewFile file(path);
  file.write(npy_header(descr_of(data.view.type), shape));
  for_each_chunk(context, data.rows(), [&](MatrixView chunk, Index /*first*/) {
    Data part;
    part.view = chunk;
    if (reorder) part = with_features(part, upright);
    const bool packed = part.view.row_stride == part.view.cols;
    if (!packed) part = data_of(Matrix(part.view, part.view.type));
    file.write(bytes_of(part.view));
  });
  file.commit();
}

void widen(MatrixView in, MutableView out) {
  const Matrix wide(in, out.type);
  std::ranges::copy(wide.values<float>(), out.at<float>());
}

void require_consistent(const Data& data) {
  const auto fits = [](const std::vector<std::string>& texts, Index size) {
    return texts.empty() || std::ssize(texts) == size;
  };
  const Schema& schema = data.schema;
  if (data.view.memory != Memory::host || !fits(data.names, data.view.rows) ||
      !fits(data.labels, data.view.rows) || !fits(schema.feature_names, data.view.cols) ||
      (schema.image && schema.image->size() != data.view.cols)) {
    throw InputError(
        "the data to save is not in host memory, or its names, labels or image shape do not match "
        "it");
  }
}

}  // namespace

void save_data(const std::filesystem::path& path, const Data& data, const std::string& variable,
               const Context& context) {
  require_consistent(data);
  const std::string extension = extension_of(path);
  // Types that the file's format lacks are saved as float32.
  if (data.view.type == ElementType::bfloat16 ||
      (data.view.type == ElementType::float16 && extension == ".mat"))
    return save_data(path, with_mapped_rows(data, ElementType::float32, data.view.cols, widen),
                     variable, context);
  if (extension == ".npy") return save_npy(path, data, context);
  if (extension == ".csv") return save_csv(path, data, false, context);
  if (extension == ".mat") return save_mat(path, in_memory(data, context), variable);
  throw FileError(path.string() + " must end in .npy, .csv or .mat");
}

void save_index(const std::filesystem::path& path, const Data& data) {
  require_consistent(data);
  Data rows = data_of(Matrix(ElementType::uint8, data.view.rows, 0));
  rows.names = data.names;
  rows.labels = data.labels;
  save_csv(path, rows, true, {});
}

}  // namespace gpupca::io
