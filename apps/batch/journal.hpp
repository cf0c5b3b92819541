#pragma once

#include <fstream>
#include <mutex>
#include <unordered_map>

#include "apps/batch/queued_job.hpp"

namespace gpupca::app {

/// The record of a queue's finished jobs: a line for each, added once its outputs are in place.
class Journal {
 public:
  /// Keeps nothing if the path is empty. Starts afresh unless `resume`.
  Journal(const std::filesystem::path& path, bool resume);

  /// Stands for the job's options and for its inputs as they are now.
  [[nodiscard]] std::string key_of(const QueuedJob& job) const;
  /// Whether an earlier run finished this job, and its outputs are still as it left them.
  [[nodiscard]] bool has_done(const std::string& key, const QueuedJob& job) const;
  void add(const std::string& key, const QueuedJob& job);

 private:
  std::filesystem::path path_;
  std::unordered_map<std::string, std::string> earlier_;  // from keys to the outputs' stamps
  std::mutex mutex_;
  std::ofstream file_;
};

}  // namespace gpupca::app
