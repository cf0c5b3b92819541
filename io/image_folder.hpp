#pragma once

#include "gpupca/io.hpp"

namespace gpupca::io {

/// Every image below `folder`, grey, in the order of their paths.
Data load_image_folder(const std::filesystem::path& folder, const Context& context);

}  // namespace gpupca::io
