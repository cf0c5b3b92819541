#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"
#include "io/array/mat.hpp"
#include "io/array/sparse_files.hpp"
#include "io/array/variables.hpp"

namespace gpupca::io::detail {
namespace {

/// NumPy's letter for the entries in memory, or 0.
char kind_of(matio_types type) {
  if (type == MAT_T_DOUBLE || type == MAT_T_SINGLE) return 'f';
  if (type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64)
    return 'i';
  if (type == MAT_T_UINT8 || type == MAT_T_UINT16 || type == MAT_T_UINT32 || type == MAT_T_UINT64)
    return 'u';
  return 0;
}

std::span<matvar_t* const> cells_in(const matvar_t& cell_array) {
  return {static_cast<matvar_t* const*>(cell_array.data),
          cell_array.data == nullptr ? 0 : cell_array.nbytes / sizeof(matvar_t*)};
}

bool is_string(const matvar_t* cell) {
  return cell != nullptr && cell->class_type == MAT_C_CHAR && cell->rank == 2 &&
         cell->dims != nullptr && cell->dims[0] <= 1;
}

std::string obstacle_of(const matvar_t& variable) {
  if (variable.isComplex != 0) return "complex numbers";
  if (variable.class_type >= MAT_C_SPARSE && variable.class_type <= MAT_C_UINT64) return "";
  if (variable.class_type == MAT_C_CHAR) return "text";
  if (variable.class_type == MAT_C_CELL)
    return std::ranges::all_of(cells_in(variable), is_string) ? kTextObstacle : "a cell array";
  return variable.class_type == MAT_C_STRUCT ? "a struct" : "an object or function";
}

std::vector<Index> shape_of(const matvar_t& variable) {
  if (variable.dims == nullptr) return {};
  return {variable.dims, variable.dims + variable.rank};
}

bool is_single_struct(const matvar_t& variable) {
  return variable.class_type == MAT_C_STRUCT && shape_of(variable) == std::vector<Index>{1, 1};
}

[[noreturn]] void damaged_mat() {
  const std::string complaint = MatioLock::complaint();
  throw FileError("it is truncated or damaged" + (complaint.empty() ? "" : " (" + complaint + ")"));
}

StoredArray entries_of(const MatVariable& variable, const void* entries, std::vector<Index> shape,
                       std::size_t bytes) {
  StoredArray array{kind_of(variable->data_type),
                    static_cast<Index>(Mat_SizeOf(variable->data_type)),
                    false,
                    true,
                    std::move(shape),
                    {}};
  if (array.kind == 0 || (entries == nullptr && bytes > 0)) damaged_mat();
  array.take_entries({{static_cast<const char*>(entries), bytes}, variable});
  return array;
}

/// A cell array of strings, as NumPy would store it: UTF-8, padded to the longest.
StoredArray strings_of(const matvar_t& cell_array) {
  std::vector<std::string> texts;
  for (const matvar_t* cell : cells_in(cell_array)) {
    if (!is_string(cell)) damaged_mat();
    const std::string_view bytes(static_cast<const char*>(cell->data),
                                 cell->data == nullptr ? 0 : cell->nbytes);
    texts.push_back(Mat_SizeOf(cell->data_type) == 2 ? to_utf8(bytes, "UTF-16LE")
                                                     : std::string(bytes));
  }
  return stored_array_of(texts);
}

SparseMatrix sparse_matrix_of(const MatVariable& variable) {
  const auto* sparse = static_cast<const mat_sparse_t*>(variable->data);
  const std::vector<Index> shape = shape_of(*variable);
  if (variable->class_type != MAT_C_SPARSE || sparse == nullptr || shape.size() != 2 ||
      sparse->njc <= shape[1])
    damaged_mat();
  const auto integers = [&](const mat_uint32_t* entries, Index count) {
    if (entries == nullptr && count > 0) damaged_mat();
    const std::string_view bytes(reinterpret_cast<const char*>(entries), 4 * count);
    return StoredArray{'u', 4, false, false, {count}, {bytes, variable}};
  };
  const StoredArray values = entries_of(variable, sparse->data, {sparse->ndata, 1},
                                        sparse->ndata * Mat_SizeOf(variable->data_type));
  SparseMatrix matrix =
      compressed_matrix(Compression::columns, shape[0], shape[1], values,
                        integers(sparse->ir, sparse->nir), integers(sparse->jc, shape[1] + 1));
  // MATLAB's sparse matrices are float64, though a file may store them in a narrower type.
  return matrix.view().type == ElementType::float64
             ? matrix
             : SparseMatrix(matrix, Compression::columns, ElementType::float64);
}

class MatReader {
 public:
  MatReader(const std::filesystem::path& path, std::string_view bytes)
      : file_(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close), size_(std::ssize(bytes)) {
    if (!file_) damaged_mat();
    while (const MatVariable info = owned(Mat_VarReadNextInfo(file_.get()))) {
      if (info->name != nullptr && *info->name != '\0') add(*info, info->name, {info->name});
    }
    if (!MatioLock::complaint().empty()) damaged_mat();
  }

  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }

 private:
  /// The fields of a struct count as variables. `path_in_file` is the variable, then the fields.
  void add(matvar_t& info, const std::string& name, const std::vector<std::string>& path_in_file) {
    if (path_in_file.size() == 1) require_plausible(info, info.compression != MAT_COMPRESSION_NONE);
    if (!is_single_struct(info) || Mat_VarGetNumberOfFields(&info) == 0) {
      variables_.push_back({name, shape_of(info), obstacle_of(info),
                            [this, path_in_file] { return read(path_in_file); }});
      if (info.class_type == MAT_C_SPARSE)
        variables_.back().read_sparse = [this, path_in_file] {
          return sparse_matrix_of(read_variable(path_in_file));
        };
      return;
    }
    for (unsigned i = 0; i < Mat_VarGetNumberOfFields(&info); ++i) {
      matvar_t* field = Mat_VarGetStructFieldByIndex(&info, i, 0);
      const char* field_name = Mat_VarGetStructFieldnames(&info)[i];
      if (field == nullptr || field_name == nullptr) continue;
      require_plausible(*field, true);
      std::vector<std::string> longer = path_in_file;
      longer.emplace_back(field_name);
      add(*field, name + "." + field_name, longer);
    }
  }

  /// An entry of a dense array takes at least a byte before it is compressed.
  void require_plausible(const matvar_t& info, bool compressed) const {
    if (!obstacle_of(info).empty() || info.class_type == MAT_C_SPARSE) return;
    double entries = 1;
    for (const Index size : shape_of(info)) entries *= size < 0 ? HUGE_VAL : to_double(size);
    compressed = compressed || Mat_GetVersion(file_.get()) == MAT_FT_MAT73;
    if (!(entries <= to_double(size_) * to_double(compressed ? kMaxDeflateRatio : 1))) {
      throw FileError(fmt::format(
          "it is damaged: a variable claims {} entries, more than the file can hold", entries));
    }
  }

  [[nodiscard]] MatVariable read_variable(const std::vector<std::string>& path_in_file) const {
    MatVariable variable = owned(Mat_VarRead(file_.get(), path_in_file[0].c_str()));
    for (std::size_t i = 1; i < path_in_file.size() && variable; ++i) {
      variable = {variable,
                  Mat_VarGetStructFieldByName(variable.get(), path_in_file[i].c_str(), 0)};
    }
    if (!variable || !MatioLock::complaint().empty()) damaged_mat();
    // Of a sparse matrix in version 4, matio learns this only now.
    if (variable->isComplex != 0)
      throw FileError(excerpt(path_in_file[0]) +
                      " holds complex numbers, so it is no matrix of real numbers");
    return variable;
  }

  [[nodiscard]] StoredArray read(const std::vector<std::string>& path_in_file) const {
    const MatVariable variable = read_variable(path_in_file);
    if (variable->class_type == MAT_C_CELL) return strings_of(*variable);
    if (variable->class_type == MAT_C_SPARSE)
      return stored_array_of(in_memory(data_of(sparse_matrix_of(variable))));
    return entries_of(variable, variable->data, shape_of(*variable), variable->nbytes);
  }

  MatFile file_;
  Index size_;
  std::vector<Variable> variables_;
};

}  // namespace

void visit_mat(const std::filesystem::path& path, std::string_view file,
               const std::function<void(const std::vector<Variable>&)>& visit) {
  require_complete_mat(file);
  const MatioLock lock;
  const MatReader reader(path, file);
  visit(reader.variables());
}

Data load_mat(const std::filesystem::path& path, std::string_view file, const Wanted& wanted) {
  Data data;
  visit_mat(path, file, [&](const std::vector<Variable>& variables) {
    data = load_variable(variables, Habit::matlab, wanted);
  });
  return data;
}

}  // namespace gpupca::io::detail
