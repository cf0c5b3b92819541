#pragma once

#include <fmt/format.h>

#include <deque>

#include "io/array/npz.hpp"

/// The values in the archives that gpupca saves.
namespace gpupca::io::detail {

/// Collects entries, and keeps the memory that they point into.
class Entries {
 public:
  void add_matrix(const std::string& name, MatrixView packed, const std::vector<Index>& shape) {
    list_.push_back({name, npy_header(descr_of(packed.type), shape), bytes_of(packed)});
  }

  void add_vector(const std::string& name, const std::vector<double>& values, ElementType type) {
    const Index size = std::ssize(values);
    add_matrix(name, matrices_.emplace_back(row_major(values.data(), 1, size), type), {size});
  }

  void add_integers(const std::string& name, const std::vector<Index>& values, bool scalar) {
    add_bytes(name, "<i8", scalar ? std::vector<Index>{} : std::vector<Index>{std::ssize(values)},
              {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Index)});
  }

  void add_text(const std::string& name, std::string_view text) {
    add_bytes(name, fmt::format("|S{}", text.size()), {}, text);
  }

  void add_texts(const std::string& name, const std::vector<std::string>& texts) {
    const StoredArray array = stored_array_of(texts);
    add_bytes(name, fmt::format("|S{}", array.item_size), array.shape, array.bytes.view);
  }

  [[nodiscard]] const std::vector<NpzEntry>& list() const { return list_; }

 private:
  void add_bytes(const std::string& name, std::string_view descr, const std::vector<Index>& shape,
                 std::string_view bytes) {
    list_.push_back({name, npy_header(descr, shape), strings_.emplace_back(bytes)});
  }

  std::vector<NpzEntry> list_;
  std::deque<Matrix> matrices_;
  std::deque<std::string> strings_;
};

/// Throws FileError unless `file` is an archive with the array `telltale` and a known version.
NpzReader open_saved(std::string_view file, std::string_view what, const std::string& telltale,
                     Index newest_version);

Matrix read_matrix(const NpzReader& archive, const std::string& name);
std::vector<double> read_vector(const NpzReader& archive, const std::string& name,
                                std::size_t dimensions = 1);
Index read_count(const NpzReader& archive, const std::string& name);
/// Throws FileError unless the value is a count.
Index to_count(double value);

}  // namespace gpupca::io::detail
