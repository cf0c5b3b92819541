#include "io/model/npz_values.hpp"

#include <cmath>

namespace gpupca::io::detail {

NpzReader open_saved(std::string_view file, std::string_view what, const std::string& telltale,
                     Index newest_version) {
  if (!is_zip(file))
    throw FileError(fmt::format("it is not a gpupca {}, which is a .npz archive", what));
  NpzReader archive(file);
  if (!archive.contains("format_version") || !archive.contains(telltale)) {
    throw FileError(
        fmt::format("it is not a gpupca {}: it lacks format_version or {}", what, telltale));
  }
  const double found = read_vector(archive, "format_version", 0)[0];
  if (found < 1 || to_count(found) > newest_version) {
    throw FileError(fmt::format("it has format version {}, and this gpupca reads up to version {}",
                                found, newest_version));
  }
  return archive;
}

Matrix read_matrix(const NpzReader& archive, const std::string& name) {
  const Data stored = matrix_of(archive.read(name));
  return {stored.view, stored.view.type};
}

Index read_count(const NpzReader& archive, const std::string& name) {
  return to_count(read_vector(archive, name, 0)[0]);
}

std::vector<double> read_vector(const NpzReader& archive, const std::string& name,
                                std::size_t dimensions) {
  StoredArray array = archive.read(name);
  if (array.shape.size() != dimensions) {
    throw FileError(
        fmt::format("'{}' has {} dimensions, not {}", name, array.shape.size(), dimensions));
  }
  array.shape.insert(array.shape.begin(), 2 - dimensions, 1);
  const Matrix row(matrix_of(array).view, ElementType::float64);
  return {row.values<double>().begin(), row.values<double>().end()};
}

Index to_count(double value) {
  if (!(value >= 0 && value < 0x1p53) || value != std::floor(value)) {
    throw FileError(fmt::format("{} is not a count", value));
  }
  return static_cast<Index>(value);
}

}  // namespace gpupca::io::detail
