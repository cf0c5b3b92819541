#pragma once

#include "io/base/wanted.hpp"

namespace gpupca::io::detail {

/// Every image below `folder` in the order of their paths, labelled by their sub-folders.
Data load_image_folder(const std::filesystem::path& folder, const Wanted& wanted);
/// One image as one sample.
Data load_image(const std::filesystem::path& path, std::string_view file, const Wanted& wanted);

}  // namespace gpupca::io::detail
