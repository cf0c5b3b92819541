#include "io/image/folder_listing.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>

#include "io/base/files.hpp"

namespace gpupca::io::detail {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

/// A walk that follows links to folders, and that ends wherever they lead.
class FolderWalk {
 public:
  /// Appends the files below `folder`, each with `prefix` before its name.
  void add(const fs::path& folder, const std::string& prefix) {
    struct stat status {};
    stat(folder.c_str(), &status);
    Visits& visits = visits_[{status.st_dev, status.st_ino}];
    if (visits.is_open)
      throw FileError(folder.string() + " is a link to a folder that holds it; remove the link");
    if (++visits.count > kMostVisits) {
      throw FileError(fmt::format("more than {} paths lead through links to the folder {}",
                                  kMostVisits, fs::canonical(folder).string()));
    }
    visits.is_open = true;
    for (const fs::directory_entry& found : fs::directory_iterator(folder)) {
      const std::string name = prefix + found.path().filename().native();
      if (!found.is_directory()) {
        files.push_back({name, found.is_regular_file()});
      } else if (!is_hidden(found.path())) {
        add(found.path(), name + '/');
      }
    }
    visits.is_open = false;
  }

  std::vector<ListedFile> files;

 private:
  static constexpr int kMostVisits = 100;
  struct Visits {
    int count = 0;
    bool is_open = false;
  };

  std::map<std::pair<dev_t, ino_t>, Visits> visits_;
};

}  // namespace

std::vector<ListedFile> list_files(const fs::path& folder) try {
  FolderWalk walk;
  walk.add(folder, "");
  std::vector<ListedFile> entries = std::move(walk.files);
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
  constexpr std::array kExtensions = {".bmp", ".gif", ".jpeg", ".jpg", ".pbm",
                                      ".pgm", ".png", ".ppm",  ".tif", ".tiff"};
  return !is_hidden(path) &&
         std::count(kExtensions.begin(), kExtensions.end(), extension_of(path)) > 0;
}

}  // namespace gpupca::io::detail
