#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "io/base/bytes.hpp"
#include "io/base/wanted.hpp"

namespace gpupca::io::detail {

/// An array as a file stores it.
struct StoredArray {
  char kind = 'f';  ///< NumPy's: b, i, u, f, or S and U for text
  Index item_size = 4;
  bool swapped = false;  ///< its byte order is not this machine's
  bool fortran_order = false;
  std::vector<Index> shape;
  Bytes bytes;

  [[nodiscard]] bool holds_text() const { return kind == 'S' || kind == 'U'; }
  /// Entry i of an array of 8-byte items, in this machine's byte order.
  [[nodiscard]] std::uint64_t bits_at(Index i) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.view.data() + 8 * i, 8);
    return swapped ? __builtin_bswap64(bits) : bits;
  }
  /// Takes its entries from the start of `rest`. Throws FileError if that is too short.
  void take_entries(Bytes rest);
};

/// A packed matrix, which keeps its owner.
StoredArray stored_array_of(const Data& packed);
/// A vector of NumPy's bytes type: each text is padded with zeros to the longest.
StoredArray stored_array_of(const std::vector<std::string>& texts);

/// The array as a matrix: one axis counts the samples, and the others, in `order`, the features.
/// It stays in place if the library can read it so. Types that the library lacks become float64.
/// A mapped array of more than `stream_above` bytes gives a stream.
Data matrix_of(const StoredArray& array, Axis samples = Axis::rows, Axis order = Axis::rows,
               std::optional<Index> stream_above = {});

/// The entries of a vector as text: numbers as they print.
std::vector<std::string> texts_of(StoredArray vector);

/// Whose habits apply where the user says nothing: samples first and pixels by rows, or a stack's
/// samples last and pixels by columns.
enum class Habit { numpy, matlab };

/// Settles which axis has the samples and what image they show, and notes it. `what` names the
/// array in notes and messages.
Data samples_of(StoredArray array, Habit habit, const Wanted& wanted, const std::string& what);
/// The same for a matrix that has been read.
Data oriented(Data matrix, Habit habit, const Wanted& wanted, const std::string& what);

}  // namespace gpupca::io::detail
