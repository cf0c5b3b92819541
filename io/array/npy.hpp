#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/array/stored_array.hpp"

namespace gpupca::io::detail {

inline constexpr std::size_t kMaxNpyHeaderBytes = 10012;  // NumPy's own limit

bool is_npy(std::string_view file);
/// Takes the header from `file`. The result has no entries.
StoredArray parse_npy_header(std::string_view& file);
/// Checks the header against the file's length. The result points into `file`.
StoredArray parse_npy(Bytes file);

/// The header of a C-ordered array of NumPy's type `descr`, such as "<f4".
std::string npy_header(std::string_view descr, const std::vector<Index>& shape);
std::string descr_of(ElementType type);

}  // namespace gpupca::io::detail
