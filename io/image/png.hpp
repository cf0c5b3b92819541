#pragma once

#include <string>

#include "gpupca/io/pictures.hpp"

namespace gpupca::io::detail {

std::string encode_png(const Picture& picture);

}  // namespace gpupca::io::detail
