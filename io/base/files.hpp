#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "gpupca/io/option_error.hpp"
#include "io/base/bytes.hpp"

namespace gpupca::io::detail {

/// A part of a mapped file has gone.
class GPUPCA_API InputLost : public Error {
 public:
  InputLost() : Error("an input file was truncated, or became unreadable, while it was in use") {}
};

/// A whole file: mapped if it is large.
Bytes read_file(const std::filesystem::path& path);
/// Writes it whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// With its dot, in lower case.
GPUPCA_API std::string extension_of(const std::filesystem::path& path);

/// A file that appears whole, on commit, or not at all. One that was there stays until then.
class NewFile {
 public:
  explicit NewFile(const std::filesystem::path& path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  /// For a library that writes by name.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  void write(std::string_view bytes);
  void commit();
  /// Throws Error, with errno as the cause.
  [[noreturn]] void fail() const;

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

/// While it lives, each file that this thread writes calls `check` just before it takes its place.
/// If `check` throws, the file does not appear.
class GPUPCA_API CommitCheck {
 public:
  explicit CommitCheck(std::function<void()> check);
  CommitCheck(const CommitCheck&) = delete;
  CommitCheck& operator=(const CommitCheck&) = delete;
  ~CommitCheck();
};

/// Runs `read`, and puts the file's name before the message of any InputError.
template <class Read>
auto reading(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const OptionError& error) {
    throw OptionError(path.string() + ": " + error.cause(), error.remedies());
  } catch (const InputError& error) {
    throw FileError(path.string() + ": " + error.what());
  }
}

}  // namespace gpupca::io::detail
