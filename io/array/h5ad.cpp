// AnnData's .h5ad files, through HDF5. A matrix is a dataset, or a group with the three vectors of
// CSR or CSC. The names are the index columns of the groups `obs` and `var`.

#include <fmt/format.h>
#include <hdf5.h>

#include "io/array/mat.hpp"
#include "io/array/sparse_files.hpp"

namespace gpupca::io::detail {
namespace {

void require_hdf5(hid_t status) {
  if (status < 0)
    throw FileError("it is truncated or damaged, or compressed in a way that HDF5 lacks");
}

/// Any open object of HDF5.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) { require_hdf5(id); }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  ~Hdf5Id() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// While it lives, HDF5 prints no errors.
class QuietHdf5 {
 public:
  QuietHdf5() {
    H5Eget_auto2(H5E_DEFAULT, &before_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;
  ~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, before_, data_); }

 private:
  H5E_auto2_t before_ = nullptr;
  void* data_ = nullptr;
};

bool has_member(hid_t group, const std::string& path) {
  return H5Lexists(group, path.c_str(), H5P_DEFAULT) > 0;
}
Hdf5Id open_member(hid_t group, const std::string& path) {
  return Hdf5Id(H5Oopen(group, path.c_str(), H5P_DEFAULT));
}
bool has_attribute(hid_t object, const char* name) { return H5Aexists(object, name) > 0; }

/// The numbers or strings of a dataset or an attribute.
StoredArray read_hdf5(hid_t object) {
  const bool is_attribute = H5Iget_type(object) == H5I_ATTR;
  const Hdf5Id space(is_attribute ? H5Aget_space(object) : H5Dget_space(object));
  const Hdf5Id stored(is_attribute ? H5Aget_type(object) : H5Dget_type(object));
  const Hdf5Id type(H5Tget_native_type(stored, H5T_DIR_ASCEND));
  const auto read = [&](void* out) {
    require_hdf5(is_attribute ? H5Aread(object, type, out)
                              : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out));
  };
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(space)));
  require_hdf5(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  const Index count = H5Sget_simple_extent_npoints(space);
  const auto item_size = static_cast<Index>(H5Tget_size(type));
  const Data memory = data_of(new_matrix(ElementType::uint8, count, item_size));
  void* entries = const_cast<void*>(memory.view.data);
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_STRING && kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM)
    throw FileError(
        "it has records where numbers or names belong; save it with anndata 0.7 or newer");
  if (count > 0) read(entries);
  if (kind == H5T_STRING && H5Tis_variable_str(type) > 0) {
    std::vector<std::string> texts;
    for (char* text : std::span(static_cast<char**>(entries), count)) {
      texts.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
    return stored_array_of(texts);
  }
  const char letter = kind == H5T_STRING                                         ? 'S'
                      : kind == H5T_FLOAT                                        ? 'f'
                      : kind == H5T_INTEGER && H5Tget_sign(type) != H5T_SGN_NONE ? 'i'
                                                                                 : 'u';
  return {letter,
          item_size,
          false,
          false,
          {sizes.begin(), sizes.end()},
          {bytes_of(memory.view), memory.owner}};
}

std::vector<std::string> attribute_texts(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return {};
  return texts_of(read_hdf5(Hdf5Id(H5Aopen(object, name, H5P_DEFAULT))));
}

/// The index of a data frame, if it has `count` names.
std::vector<std::string> index_of_frame(hid_t file, const std::string& frame, Index count) {
  if (!has_member(file, frame)) return {};
  const std::vector<std::string> column = attribute_texts(open_member(file, frame), "_index");
  if (column.size() != 1) return {};
  std::string path = frame + "/" + column[0];
  if (H5Iget_type(open_member(file, path)) == H5I_GROUP)
    path += "/values";  // strings that may be missing
  std::vector<std::string> names = has_member(file, path)
                                       ? texts_of(read_hdf5(open_member(file, path)))
                                       : std::vector<std::string>();
  return std::ssize(names) == count ? names : std::vector<std::string>();
}

SparseMatrix read_sparse_group(hid_t group, const std::string& name) {
  const std::vector<std::string> encoding = attribute_texts(group, "encoding-type");
  const std::vector<std::string> shape = attribute_texts(group, "shape");
  const std::string format = encoding.size() == 1 ? encoding[0] : "";
  if ((format != "csr_matrix" && format != "csc_matrix") || shape.size() != 2)
    throw FileError(excerpt(name) + " is not a matrix as anndata 0.7 or newer writes one");
  return compressed_matrix(format == "csr_matrix" ? Compression::rows : Compression::columns,
                           std::atoll(shape[0].c_str()), std::atoll(shape[1].c_str()),
                           read_hdf5(open_member(group, "data")),
                           read_hdf5(open_member(group, "indices")),
                           read_hdf5(open_member(group, "indptr")));
}

}  // namespace

bool is_hdf5(std::string_view file) { return file.starts_with("\x89HDF\r\n\x1a\n"); }

Data load_h5ad(const std::filesystem::path& path, const Wanted& wanted) {
  const MatioLock lock;
  const QuietHdf5 quiet;
  const Hdf5Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const std::string& given = wanted.options.variable;
  const bool has_the_models =
      !wanted.schema.variable.empty() && has_member(file, wanted.schema.variable);
  const std::string name = !given.empty() ? given : has_the_models ? wanted.schema.variable : "X";
  if (!has_member(file, name)) {
    throw OptionError(fmt::format("it is an HDF5 file without {}", excerpt(name)),
                      {{"name a matrix in it, such as layers/counts", {{"variable", "NAME"}}}});
  }
  const Hdf5Id matrix = open_member(file, name);
  // AnnData has a sample per row, whatever the model's own data had.
  Wanted by_rows = wanted;
  by_rows.options.samples = wanted.options.samples.value_or(Axis::rows);
  Data data =
      H5Iget_type(matrix) == H5I_GROUP
          ? sparse_samples(read_sparse_group(matrix, name), Habit::numpy, by_rows, excerpt(name))
          : samples_of(read_hdf5(matrix), Habit::numpy, by_rows, excerpt(name));
  data.schema.variable = name;
  const std::string genes = name == "raw/X"                              ? "raw/var"
                            : name == "X" || name.starts_with("layers/") ? "var"
                                                                         : "";
  const bool is_transposed = data.schema.samples == Axis::columns;
  data.names = index_of_frame(file, is_transposed ? genes : "obs", data.view.rows);
  data.schema.feature_names = index_of_frame(file, is_transposed ? "obs" : genes, data.view.cols);
  return data;
}

}  // namespace gpupca::io::detail
