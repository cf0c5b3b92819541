#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpupca/export.hpp"

namespace gpupca::io::detail {

struct ListedFile {
  std::string name;  ///< relative to the folder
  bool regular;
};

/// Sorted by path. Hidden folders hold thumbnails and checkpoints, and are left out. Links are
/// followed. Throws FileError if they form a loop.
GPUPCA_API std::vector<ListedFile> list_files(const std::filesystem::path& folder);

/// A file with such a name and other contents is a damaged image, such as a failed download.
bool is_named_as_image(const std::filesystem::path& path);

}  // namespace gpupca::io::detail
