#include "io/base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "gpupca/io/data.hpp"

namespace gpupca::io {
namespace {

namespace fs = std::filesystem;

// Mapping and unmapping a smaller file takes longer than reading it, and stalls other threads.
constexpr std::size_t kLeastMappedBytes = 1 << 20;

thread_local std::function<void()> commit_check;

std::string last_error() { return std::generic_category().message(errno); }

/// A writer holds this lock on its temporary file, so one without it has lost its writer.
bool lock(int descriptor, int command) {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  return fcntl(descriptor, command, &whole) == 0;
}

bool has_name(int descriptor, const fs::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

void remove_if_abandoned(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (lock(descriptor, F_OFD_SETLK) && has_name(descriptor, path)) unlink(path.c_str());
  close(descriptor);
}

}  // namespace

Bytes detail::read_file(const fs::path& path) {
  // Without blocking, should it be a pipe.
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw FileError(last_error());
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* file) { close(*file); });
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw FileError("it is not a regular file");
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size < kLeastMappedBytes) {
    const auto bytes = std::make_shared<std::string>(size, '\0');
    const ssize_t count = read(descriptor, bytes->data(), size);
    if (count != status.st_size)
      throw FileError(count < 0 ? last_error() : "it changed while it was read");
    return {*bytes, bytes};
  }
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (memory == MAP_FAILED) throw FileError(last_error());
  const std::string_view whole(static_cast<const char*>(memory), size);
  return {whole, std::shared_ptr<void>(memory, [size](void* mapped) { munmap(mapped, size); }),
          whole};
}

void detail::write_file(const fs::path& path, std::string_view bytes) {
  NewFile file(path);
  file.write(bytes);
  file.commit();
}

std::string detail::extension_of(const fs::path& path) {
  return lower_case(path.extension().string());
}

NewFile::NewFile(const fs::path& path) {
  std::error_code ignored;
  // Through a link, so that the link stays.
  target_ = fs::exists(path, ignored) ? fs::canonical(path, ignored) : path;
  if (fs::exists(path, ignored) && !fs::is_regular_file(target_, ignored)) {
    throw FileError(fmt::format("cannot write {}: it is not a regular file", path.string()));
  }
  const auto refuse = [&] {
    throw FileError(fmt::format("cannot write {}: {}", path.string(), last_error()));
  };
  if (fs::exists(target_, ignored) && access(target_.c_str(), W_OK) != 0) refuse();
  // The name follows from the target's, so the next writer clears away what a killed one has left.
  const std::size_t hash = std::hash<std::string>()(target_.filename().string());
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = target_.parent_path() / fmt::format(".gpupca-{:x}-{}.part", hash, attempt);
    remove_if_abandoned(temporary_);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) refuse();
    if (descriptor_ >= 0 && lock(descriptor_, F_OFD_SETLKW) && !has_name(descriptor_, temporary_))
      close(std::exchange(descriptor_, -1));
  }
  struct stat old {};
  if (stat(target_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode);
}

NewFile::~NewFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  close(descriptor_);
}

void NewFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", target_.string(), last_error()));
}

void NewFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EFAULT)  // the bytes are those of a mapped input
      throw InputLost();
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void NewFile::commit() {
  if (commit_check) commit_check();
  if (fdatasync(descriptor_) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

CommitCheck::CommitCheck(std::function<void()> check) { commit_check = std::move(check); }

CommitCheck::~CommitCheck() { commit_check = nullptr; }

void require_writable(const fs::path& path) { const NewFile never_committed(path); }

}  // namespace gpupca::io
