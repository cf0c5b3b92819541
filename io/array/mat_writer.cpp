#include <algorithm>
#include <array>
#include <cerrno>

#include "io/array/mat.hpp"
#include "io/array/stored_array.hpp"
#include "io/base/derived_data.hpp"
#include "io/base/files.hpp"

namespace gpupca::io::detail {
namespace {

constexpr std::size_t kMaxVersion5Bytes = (std::size_t{1} << 31U) - 1024;

std::pair<matio_classes, matio_types> mat_type_of(ElementType type) {
  switch (type) {
    case ElementType::uint8: return {MAT_C_UINT8, MAT_T_UINT8};
    case ElementType::uint16: return {MAT_C_UINT16, MAT_T_UINT16};
    case ElementType::int32: return {MAT_C_INT32, MAT_T_INT32};
    case ElementType::float32: return {MAT_C_SINGLE, MAT_T_SINGLE};
    case ElementType::int8: return {MAT_C_INT8, MAT_T_INT8};
    case ElementType::int16: return {MAT_C_INT16, MAT_T_INT16};
    case ElementType::float16:
    case ElementType::bfloat16: throw InputError("a MAT-file cannot hold floats of 16 bits");
    case ElementType::float64: break;
  }
  return {MAT_C_DOUBLE, MAT_T_DOUBLE};
}

MatVariable cell_array(const char* name, const std::vector<std::string>& texts) {
  std::array<std::size_t, 2> shape = {texts.size(), 1};
  MatVariable cells =
      owned(Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, shape.data(), nullptr, 0));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    std::string text = valid_utf8(texts[i]);
    const auto starts_character = [](unsigned char byte) { return (byte & 0xc0U) != 0x80; };
    shape = {1,
             static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character))};
    Mat_VarSetCell(cells.get(), static_cast<int>(i),
                   Mat_VarCreate(nullptr, MAT_C_CHAR, MAT_T_UTF8, 2, shape.data(), text.data(), 0));
  }
  return cells;
}

}  // namespace

// Images go as MATLAB stacks them, height x width (x 3) x n, and other data with a sample per row.
void save_mat(const std::filesystem::path& path, const Data& data, const std::string& variable) {
  const std::optional<ImageShape>& image = data.schema.image;
  const Data packed = image ? with_features(data, pixel_permutation(*image, Axis::columns))
                            : data_of(Matrix(data.view.transposed(), data.view.type));
  std::vector<Index> sizes = {data.view.rows, data.view.cols};
  if (image) sizes = {image->height, image->width, data.view.rows};
  if (image && image->channels > 1) sizes.insert(sizes.end() - 1, image->channels);
  write_mat(path, {{variable, packed.view, sizes}},
            {{"names", data.names},
             {"labels", data.labels},
             {"feature_names", image ? std::vector<std::string>() : data.schema.feature_names}});
}

void write_mat(const std::filesystem::path& path, const std::vector<MatArray>& arrays,
               const std::vector<MatTexts>& texts) {
  NewFile file(path);
  const MatioLock lock;
  std::vector<MatVariable> variables;
  std::size_t bytes = 0;  // of the largest array
  for (const auto& [name, packed, sizes] : arrays) {
    std::vector<std::size_t> shape(sizes.begin(), sizes.end());
    const auto [mat_class, mat_type] = mat_type_of(packed.type);
    variables.push_back(
        owned(Mat_VarCreate(name.c_str(), mat_class, mat_type, static_cast<int>(shape.size()),
                            shape.data(), const_cast<void*>(packed.data), MAT_F_DONT_COPY_DATA)));
    bytes = std::max(bytes, bytes_of(packed).size());
  }
  for (const MatTexts& cells : texts) {
    if (!cells.texts.empty()) variables.push_back(cell_array(cells.name.c_str(), cells.texts));
  }

  MatFile mat(Mat_CreateVer(file.temporary().c_str(), nullptr,
                            bytes > kMaxVersion5Bytes ? MAT_FT_MAT73 : MAT_FT_MAT5),
              Mat_Close);
  errno = 0;
  bool written = mat != nullptr;
  for (const MatVariable& one : variables) {
    written = written && one && Mat_VarWrite(mat.get(), one.get(), MAT_COMPRESSION_NONE) == 0;
  }
  written = written && Mat_Close(mat.release()) == 0;
  // matio ignores failed writes, but the C library has noted them.
  if (!written || errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == EIO) file.fail();
  file.commit();
}

}  // namespace gpupca::io::detail
