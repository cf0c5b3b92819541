#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/array/stored_array.hpp"

namespace gpupca::io::detail {

/// One of the arrays in a MAT-file or a .npz archive, not yet read.
struct Variable {
  std::string name;
  std::vector<Index> shape;
  std::string obstacle;  ///< why it is not an array of real numbers; empty if it is
  std::function<StoredArray()> read;
  std::function<SparseMatrix()> read_sparse = {};  ///< set if it is stored so
};

/// The obstacle of an array of strings, which may still hold labels.
inline constexpr const char* kTextObstacle = "strings";

/// Null if none has that name.
const Variable* find_variable(const std::vector<Variable>& variables, std::string_view name);

/// The variable that is named, or the only plausible one, with the names and labels beside it.
Data load_variable(const std::vector<Variable>& variables, Habit habit, const Wanted& wanted);

}  // namespace gpupca::io::detail
