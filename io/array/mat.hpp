#pragma once

#include <matio.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "gpupca/io/data.hpp"
#include "io/array/variables.hpp"
#include "io/base/wanted.hpp"

/// MAT-files, through matio.
namespace gpupca::io::detail {

/// The variable that holds the bytes of a model's .npz archive.
inline constexpr const char* kModelVariable = "gpupca_model";

/// Version 4 has no signature, so the extension counts too.
bool is_mat(std::string_view file, std::string_view extension);
/// `file` holds the bytes at `path`.
Data load_mat(const std::filesystem::path& path, std::string_view file, const Wanted& wanted);
/// Calls `visit` with the file's variables, which can be read only during the call.
void visit_mat(const std::filesystem::path& path, std::string_view file,
               const std::function<void(const std::vector<Variable>&)>& visit);

/// An array whose entries lie packed in MATLAB's order, the first axis fastest.
struct MatArray {
  std::string name;
  MatrixView packed;
  std::vector<Index> shape;
};

/// A cell array of strings. It is left out if it has none.
struct MatTexts {
  std::string name;
  std::vector<std::string> texts;
};

void write_mat(const std::filesystem::path& path, const std::vector<MatArray>& arrays,
               const std::vector<MatTexts>& texts);
void save_mat(const std::filesystem::path& path, const Data& data, const std::string& variable);

/// matio makes up what it cannot read. Throws FileError unless a version 4 or 5 file holds all that
/// its variables claim, undamaged as far as checksums tell.
void require_complete_mat(std::string_view file);

using MatFile = std::unique_ptr<mat_t, int (*)(mat_t*)>;
using MatVariable = std::shared_ptr<matvar_t>;

inline MatVariable owned(matvar_t* variable) { return {variable, Mat_VarFree}; }

/// Locks matio and HDF5, which have global state, and collects the complaints that they would
/// print.
class MatioLock {
 public:
  MatioLock();
  /// The first complaint since the lock was taken, or an empty string.
  [[nodiscard]] static std::string complaint();

 private:
  std::lock_guard<std::mutex> lock_;
};

}  // namespace gpupca::io::detail
