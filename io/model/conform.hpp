#pragma once

#include "core/base/detail.hpp"
#include "gpupca/io/data.hpp"

namespace gpupca::io::detail {

/// A model of format 1 has its table's names as that file's bytes, in whichever encoding.
Schema with_utf8_names(Schema schema);

}  // namespace gpupca::io::detail
