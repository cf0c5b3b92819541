#pragma once

#include "io/array/stored_array.hpp"

/// The formats of the machine-learning data sets: IDX (MNIST), and fvecs, bvecs and ivecs (SIFT).
namespace gpupca::io::detail {

bool is_idx(std::string_view file);
StoredArray parse_idx(Bytes file);

/// The entries' type for one of the three extensions, which alone tell them apart.
std::optional<ElementType> vecs_type(std::string_view extension);
/// A row for each vector, in place.
Data parse_vecs(Bytes file, ElementType type);

}  // namespace gpupca::io::detail
