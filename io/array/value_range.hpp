#pragma once

#include "gpupca/io/data.hpp"

namespace gpupca::io::detail {

/// The range of up to about 65,000 values of a host matrix, from rows all through it; 0 if it is
/// not finite.
ValueRange sampled_range(MatrixView data);
/// The same, but of a stream only the first rows are read.
ValueRange sampled_range(const Data& data);

}  // namespace gpupca::io::detail
