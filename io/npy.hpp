#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpupca/io.hpp"

namespace gpupca::io {

/// An array as a file stores it.
struct StoredArray {
  char kind = 'f';  ///< NumPy's: b, i, u, f, or S for bytes of text
  Index item_size = 4;
  bool swapped = false;  ///< its byte order is not this machine's
  bool fortran_order = false;
  std::vector<Index> shape;
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

bool is_npy(std::string_view file);
/// Checks the header against the file's length. The result points into `file`.
StoredArray parse_npy(std::string_view file, std::shared_ptr<const void> owner);

/// The header of a C-ordered array of NumPy's type `descr`, such as "<f4".
std::string npy_header(std::string_view descr, const std::vector<Index>& shape);
std::string descr_of(ElementType type);
/// The entries of a matrix whose rows follow each other without gaps.
std::string_view bytes_of(MatrixView packed);

/// A sample per leading index, in place if the library can read it so. Other types become the
/// narrowest of the library's that keeps the result type: uint8, float32 or float64.
Data samples_of(const StoredArray& array);

}  // namespace gpupca::io
