#pragma once

#include <exception>

#include "gpupca/error.hpp"

namespace gpupca::app {

inline constexpr int kFailure = 1;
inline constexpr int kBadInput = 2;

/// Ends the program with a status that is not its type's.
class Exit : public Error {
 public:
  Exit(const std::string& message, int exit_status) : Error(message), status(exit_status) {}
  int status;
};

inline int exit_status_of(const std::exception& error) {
  if (const auto* exit = dynamic_cast<const Exit*>(&error)) return exit->status;
  const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr ||
                        dynamic_cast<const MemoryError*>(&error) != nullptr ||
                        dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return is_input ? kBadInput : kFailure;
}

/// The error as the user reads it, with the command's flags in any advice.
std::string message_of(const std::exception& error);

/// Sets up the process's signals and standard streams. Call it first.
void prepare_process();

/// How many pages of mapped files have so far been read after the file had lost them. Each was read
/// as zeros, so work during which this number has risen must be thrown away.
std::int64_t lost_pages();

}  // namespace gpupca::app
