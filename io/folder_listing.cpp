#include "io/folder_listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/files.hpp"

namespace gpupca::io {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

}  // namespace

std::vector<ListedFile> list_files(const fs::path& folder) try {
  std::vector<ListedFile> entries;
  const std::size_t prefix = (folder / "").native().size();
  for (fs::recursive_directory_iterator
           found(folder, fs::directory_options::follow_directory_symlink),
       end;
       found != end; ++found) {
    if (!found->is_directory()) {
      entries.push_back({found->path().native().substr(prefix), found->is_regular_file()});
    } else if (is_hidden(found->path())) {
      found.disable_recursion_pending();
    }
  }
  // Folder by folder, as if the separator were the first of all characters.
  const auto before = [](unsigned char a, unsigned char b) {
    return (a == '/' ? 0 : a) < (b == '/' ? 0 : b);
  };
  std::sort(entries.begin(), entries.end(), [&](const ListedFile& a, const ListedFile& b) {
    return std::lexicographical_compare(a.name.begin(), a.name.end(), b.name.begin(), b.name.end(),
                                        before);
  });
  return entries;
} catch (const fs::filesystem_error& error) {
  throw FileError(fmt::format("{}: {}",
                              error.path1().empty() ? folder.string() : error.path1().string(),
                              error.code().message()));
}

bool is_named_as_image(const fs::path& path) {
  constexpr std::array kExtensions = {".bmp", ".gif", ".jpeg", ".jpg",
                                      ".pbm", ".pgm", ".png",  ".ppm"};
  return !is_hidden(path) &&
         std::count(kExtensions.begin(), kExtensions.end(), extension_of(path)) > 0;
}

}  // namespace gpupca::io
