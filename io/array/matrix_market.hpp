#pragma once

#include <string_view>
#include <vector>

#include "core/base/detail.hpp"
#include "gpupca/view.hpp"

namespace gpupca::io::detail {

/// A matrix as a list of entries, whose places count from 0.
struct Coordinates {
  struct Entry {
    Index row;
    Index col;
    double value;
  };

  Index rows = 0;
  Index cols = 0;
  std::vector<Entry> entries = {};
};

bool is_matrix_market(std::string_view file);
/// Real, integer and pattern matrices of any symmetry, in the coordinate or the array format.
Coordinates parse_matrix_market(std::string_view file);

}  // namespace gpupca::io::detail
