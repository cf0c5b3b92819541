#pragma once

#include "apps/command_line.hpp"

namespace gpupca::app {

/// One line of a queue.
struct QueuedJob {
  Invocation invocation;
  std::vector<std::string> words;  ///< the same as a command line, in a fixed order
  std::vector<std::filesystem::path> inputs;
  std::vector<std::filesystem::path> outputs;

  /// Whether either writes a file that the other reads or writes.
  [[nodiscard]] bool conflicts_with(const QueuedJob& other) const;
};

/// `defaults` are the queue's own options. Throws InputError.
QueuedJob parse_job(const Json& line, const ContextOptions& defaults);

}  // namespace gpupca::app
