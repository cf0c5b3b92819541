#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "gpupca/export.hpp"

namespace gpupca {

/// The base of every exception that the library throws.
class GPUPCA_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The data, an option or a shape is not valid.
class GPUPCA_API InputError : public Error {
 public:
  using Error::Error;
};

/// The data holds NaN, and the call was not told what to do about it.
class GPUPCA_API MissingValueError : public InputError {
 public:
  explicit MissingValueError(const std::string& cause, const std::string& advice = "")
      : InputError(cause + advice), cause_(cause) {}
  /// The message without its advice, for programs that have their own names for the options.
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

/// A column has no value, so there is nothing to impute it from.
class GPUPCA_API EmptyColumnError : public InputError {
 public:
  explicit EmptyColumnError(std::int64_t column)
      : InputError("column " + std::to_string(column) + " (counting from 0) has no value"),
        column_(column) {}
  [[nodiscard]] std::int64_t column() const { return column_; }

 private:
  std::int64_t column_;
};

/// A file is missing, truncated or not of the kind expected, or cannot be created.
class GPUPCA_API FileError : public InputError {
 public:
  using InputError::InputError;
};

/// The job needs more memory than the limit, the machine or the device allows.
class GPUPCA_API MemoryError : public Error {
 public:
  MemoryError(const std::string& message, std::int64_t needed_bytes)
      : Error(message), needed_bytes_(needed_bytes) {}
  [[nodiscard]] std::int64_t needed_bytes() const { return needed_bytes_; }

 private:
  std::int64_t needed_bytes_;
};

/// The backend asked for is not available, or it failed.
class GPUPCA_API BackendError : public Error {
 public:
  using Error::Error;
};

/// The progress callback returned false.
class GPUPCA_API Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled by the progress callback") {}
};

}  // namespace gpupca
