#include "apps/batch/journal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "core/base/detail.hpp"
#include "io/image/folder_listing.hpp"

namespace gpupca::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJournalTitle = "gpupca journal 1";

std::size_t hash_of(const std::string& text) { return std::hash<std::string>()(text); }

/// Programs can set a file's time of modification, but not its time of change.
std::size_t file_stamp(const fs::path& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return hash_of(fmt::format("{} {} {}.{} {}.{}", path.native(), status.st_size,
                             status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec));
}

/// Results may be kept among the images.
bool may_be_image(const fs::path& path) {
  constexpr std::array kOthers = {".csv", ".done", ".html", ".jsonl",
                                  ".mat", ".npy",  ".npz",  ".part"};
  return std::count(kOthers.begin(), kOthers.end(), path.extension()) == 0;
}

std::string stamps_of(const std::vector<fs::path>& paths) {
  std::size_t sum = 0;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (!is_directory(path, ignored)) {
      sum += file_stamp(path);
      continue;
    }
    for (const io::ListedFile& file : io::list_files(path))
      sum += may_be_image(file.name) ? file_stamp(path / file.name) : 0;
  }
  return fmt::format("{:016x}", sum);
}

}  // namespace

Journal::Journal(const fs::path& path, bool resume) : path_(path) {
  if (path == "/dev/null") path_.clear();
  if (path_.empty()) return;
  if (exists(path) && !is_regular_file(path)) {
    throw FileError(
        fmt::format("{} is not a regular file; name another with --journal", path.string()));
  }
  std::ifstream old(path);
  std::string line;
  if (std::getline(old, line) && line != kJournalTitle)
    throw FileError(fmt::format("{} is not a journal; name another with --journal", path.string()));
  const bool continues = resume && !line.empty();
  while (continues && std::getline(old, line))
    earlier_[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  file_.open(path, continues ? std::ios::app : std::ios::trunc);
  // The new line ends one that a killed run may have left open.
  if (!(file_ << (continues ? "" : kJournalTitle) << std::endl))
    throw FileError(fmt::format("cannot write {}; name another with --journal", path.string()));
}

std::string Journal::key_of(const QueuedJob& job) const {
  if (path_.empty()) return "";
  return fmt::format("{:016x}{}", hash_of(fmt::format("{}", fmt::join(job.words, "\n"))),
                     stamps_of(job.inputs));
}

bool Journal::has_done(const std::string& key, const QueuedJob& job) const {
  const auto found = earlier_.find(key);
  return found != earlier_.end() && found->second == stamps_of(job.outputs);
}

void Journal::add(const std::string& key, const QueuedJob& job) {
  if (path_.empty()) return;
  const std::lock_guard lock(mutex_);
  if (!(file_ << key << ' ' << stamps_of(job.outputs) << std::endl))
    throw Error(fmt::format("cannot write {}", path_.string()));
}

}  // namespace gpupca::app
