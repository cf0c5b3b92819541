// Each worker takes a line, loads the job's input, and waits for a place to compute. There is one
// worker more than there are places, so one job's input is read while the others compute.

#include <fmt/format.h>

#include <condition_variable>
#include <iostream>
#include <map>
#include <thread>

#include "apps/batch/journal.hpp"
#include "apps/program.hpp"
#include "io/base/files.hpp"

namespace gpupca::app {
namespace {

constexpr std::size_t kMostLineBytes = 1 << 16;

class Queue {
 public:
  Queue(std::istream& lines, Journal& journal, Console& console, ContextOptions defaults,
        int places, int devices)
      : lines_(lines), journal_(journal), console_(console), defaults_(std::move(defaults)) {
    for (int place = places; place-- > 0;)
      free_places_.emplace_back(ContextOptions{.device = place % devices});
  }

  void run() {
    std::vector<std::jthread> others;
    for (std::size_t i = free_places_.size(); i > 0; --i) others.emplace_back([this] { work(); });
    work();
    others.clear();
    if (failures_ > 0)
      throw Exit(fmt::format("{} of {} jobs failed", failures_, tickets_), status_);
  }

 private:
  struct Task {
    Index ticket = 0;
    Json result;
    QueuedJob job;
    std::optional<Context> place;
    int status = 0;

    /// Runs a step unless an earlier one has failed.
    void attempt(const std::function<void()>& step) try {
      if (status == 0) step();
    } catch (const std::exception& error) {
      status = exit_status_of(error);
      result.update({{"status", "failed"}, {"error", message_of(error)}});
    }
  };

  void work() {
    for (Task task; take_line(task); task = {}) {
      task.attempt([&] { run_job_to_a_verdict(task); });
      wait_for_place(task);  // so that the results come in order
      const std::lock_guard lock(mutex_);
      console_.print_line(task.result);
      failures_ += task.status != 0 ? 1 : 0;
      if (task.status != 0 && status_ != kFailure) status_ = task.status;
      free_places_.push_back(std::move(*task.place));
      unfinished_.erase(task.ticket);
      changed_.notify_all();
    }
  }

  bool take_line(Task& task) {
    const std::lock_guard reading(reading_);
    std::string line;
    do {
      if (!read_line(line)) return false;
      ++line_number_;
    } while (line.find_first_not_of(" \t\r\xef\xbb\xbf") == std::string::npos);
    task.result = {{"line", line_number_}};
    task.attempt([&] {
      const Json json = parse_line(line);
      for (const char* key : {"id", "command"}) {
        if (json.contains(key)) task.result[key] = json[key];
      }
      task.job = parse_job(json, defaults_);
    });
    const std::lock_guard lock(mutex_);
    task.ticket = tickets_++;
    unfinished_[task.ticket] = &task.job;
    return true;
  }

  /// Keeps only enough of a line that is too long to show that it is.
  bool read_line(std::string& line) {
    line.clear();
    for (char c = 0; lines_.get(c);) {
      if (c == '\n') return true;
      if (line.size() <= kMostLineBytes) line += c;
    }
    return !line.empty();
  }

  static Json parse_line(const std::string& line) try {
    if (line.size() > kMostLineBytes)
      throw InputError(fmt::format("the line has more than {} bytes", kMostLineBytes));
    return Json::parse(line, [](int depth, Json::parse_event_t, Json&) {
      return depth < 32 ? true : throw InputError("the line is nested too deeply");
    });
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("the line is not JSON in UTF-8 ({})", error.what()));
  }

  /// A page that was lost may have been another job's, so a job that sees one gets a second run.
  void run_job_to_a_verdict(Task& task) try { run_job(task); } catch (const io::InputLost& lost) {
    try {
      run_job(task);
    } catch (const InputError& error) {
      throw Error(fmt::format("{}; now {}", lost.what(), message_of(error)));
    }
  }

  void run_job(Task& task) {
    wait_for_files(task);
    const std::string key = journal_.key_of(task.job);
    const Invocation& invocation = task.job.invocation;
    if (journal_.has_done(key, task.job)) {
      task.result.update({{"status", "skipped"}, {"output", invocation.arguments.output.string()}});
      return;
    }
    Console kept(Console::Mode::kept);
    Steps steps(invocation.arguments, kept, [&](ContextOptions options) {
      wait_for_place(task);
      options.device = task.place->options().device;
      return task.place->with(std::move(options));
    });
    steps.guarded([&] { invocation.command(steps); });
    journal_.add(key, task.job);
    task.result["status"] = "done";
    task.result.update(kept.json());
  }

  /// A job sees the files as it would if the jobs ran one after another.
  void wait_for_files(const Task& task) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return std::none_of(
          unfinished_.begin(), unfinished_.find(task.ticket),
          [&](const auto& earlier) { return earlier.second->conflicts_with(task.job); });
    });
  }

  void wait_for_place(Task& task) {
    if (task.place) return;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_turn_ == task.ticket && !free_places_.empty(); });
    task.place = std::move(free_places_.back());
    free_places_.pop_back();
    ++next_turn_;
    changed_.notify_all();
  }

  std::istream& lines_;
  Journal& journal_;
  Console& console_;
  ContextOptions defaults_;

  std::mutex reading_;
  Index line_number_ = 0;

  std::mutex mutex_;  // for all below, and the console
  std::condition_variable changed_;
  std::vector<Context> free_places_;
  std::map<Index, const QueuedJob*> unfinished_;
  Index tickets_ = 0;
  Index next_turn_ = 0;
  Index failures_ = 0;
  int status_ = 0;
};

}  // namespace

void run_batch(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  const bool from_stdin = arguments.input == "-";
  std::ifstream file;
  if (!from_stdin) file.open(arguments.input);
  if (!from_stdin && (!file || is_directory(arguments.input)))
    throw FileError(fmt::format("{}: the file of jobs cannot be read", arguments.input.string()));

  std::filesystem::path journal_path = arguments.journal;
  if (journal_path.empty() && !from_stdin && is_regular_file(arguments.input))
    journal_path = arguments.input.string() + ".done";
  if (journal_path.empty() && arguments.resume)
    throw InputError("--resume needs --journal where the jobs are not in a file");
  Journal journal(journal_path, arguments.resume);

  ContextOptions defaults = arguments.context;
  const int devices = defaults.backend == BackendKind::cpu ? 1 : std::max(1, cuda_device_count());
  const int places = arguments.parallel > 0 ? arguments.parallel : devices;
  if (places > 1) {
    if (defaults.threads == 0) defaults.threads = std::max(1, steps.context().threads() / places);
    if (defaults.memory_limit == 0) defaults.memory_limit = machine_memory() / places;
  }
  std::cin.tie(nullptr);
  Queue(from_stdin ? std::cin : file, journal, steps.console, defaults, places, devices).run();
}

}  // namespace gpupca::app
