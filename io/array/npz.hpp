#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/array/npy.hpp"
#include "io/array/variables.hpp"
#include "io/base/files.hpp"

struct zip;

namespace gpupca::io::detail {

bool is_zip(std::string_view file);

/// The arrays of a .npz archive, by name without ".npy".
class NpzReader {
 public:
  /// `file` must outlive the reader.
  explicit NpzReader(std::string_view file);

  [[nodiscard]] bool contains(const std::string& name) const;
  /// Throws FileError if the array is missing or fails its checksum.
  [[nodiscard]] StoredArray read(const std::string& name) const;
  /// They read through this reader.
  [[nodiscard]] std::vector<Variable> variables() const;

 private:
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Bytes read_start(const std::string& name, std::uint64_t most) const;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::size_t file_size_;
};

struct NpzEntry {
  std::string name;
  std::string header;
  std::string_view bytes;
};

/// Not compressed, as numpy.savez writes it.
void write_npz(const std::vector<NpzEntry>& entries,
               const std::function<void(std::string_view)>& write);
void write_npz(const std::filesystem::path& path, const std::vector<NpzEntry>& entries);

}  // namespace gpupca::io::detail
