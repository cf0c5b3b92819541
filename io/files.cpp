#include "io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "gpupca/io/data.hpp"

namespace gpupca::io {
namespace {

namespace fs = std::filesystem;

// Mapping and unmapping a smaller file takes longer than reading it, and stalls other threads.
constexpr std::size_t kLeastMappedBytes = 1 << 20;

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

Bytes read_file(const fs::path& path) {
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
  return {{static_cast<const char*>(memory), size},
          std::shared_ptr<void>(memory, [size](void* mapped) { munmap(mapped, size); })};
}

void write_file(const fs::path& path, std::string_view bytes) {
  NewFile file(path);
  file.write(bytes);
  file.commit();
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

NewFile::NewFile(const fs::path& path) {
  std::error_code ignored;
  // Through a link, so that the link stays.
  target_ = fs::exists(path, ignored) ? fs::canonical(path, ignored) : path;
  if (fs::exists(path, ignored) && !fs::is_regular_file(target_, ignored)) {
    throw FileError(fmt::format("cannot write {}: it is not a regular file", path.string()));
  }
  temporary_ = target_.parent_path() / fmt::format(".gpupca-{:08x}.part", std::random_device()());
  if (!fs::exists(target_, ignored) || access(target_.c_str(), W_OK) == 0) {
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    throw FileError(fmt::format("cannot write {}: {}", path.string(), last_error()));
  }
  struct stat old {};
  if (stat(target_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode);
}

NewFile::~NewFile() {
  close(descriptor_);
  unlink(temporary_.c_str());
}

void NewFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", target_.string(), last_error()));
}

void NewFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void NewFile::commit() {
  // Opened again, because a library may have put another file in the temporary's place.
  close(descriptor_);
  descriptor_ = open(temporary_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0 || fdatasync(descriptor_) != 0) fail();
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
}

void require_writable(const fs::path& path) { const NewFile never_committed(path); }

}  // namespace gpupca::io
