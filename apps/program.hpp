#pragma once

#include <csignal>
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

inline void ignore_write_signals() {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past the size limit fails, and is cleaned up
  std::signal(SIGPIPE, SIG_IGN);  // so that `| head` does not end the work
}

}  // namespace gpupca::app
