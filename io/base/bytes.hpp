#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "gpupca/matrix.hpp"
#include "io/base/utf8.hpp"

namespace gpupca::io::detail {

/// Bytes, and what keeps them in memory.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
  std::string_view mapping = {};  ///< the whole file, if they are part of a mapped one

  /// Takes the pages around a part of a mapping out of the process; they come back when read.
  void drop(const char* begin, const char* end) const;
};

/// Not initialized. Throws MemoryError if the machine has too little.
Matrix new_matrix(ElementType type, Index rows, Index cols);

/// The entries of a matrix whose rows follow each other without gaps.
std::string_view bytes_of(MatrixView packed);
inline const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// Deflate packs at most this many bytes into one.
inline constexpr Index kMaxDeflateRatio = 1032;

/// Takes one zlib or gzip stream from `rest`, a piece at a time. Returns whether it came to its
/// end.
bool inflate_stream(std::string_view& rest, const std::function<void(std::string_view)>& take);
bool is_gzip(std::string_view file);
Bytes gunzip(std::string_view file);

}  // namespace gpupca::io::detail
