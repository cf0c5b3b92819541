#include "apps/output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <set>

#include "gpupca/io.hpp"
#include "io/base/files.hpp"

namespace gpupca::app {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};
std::atomic<int> pending_signal = 0;

/// Several threads may hold one; the last to go raises the signal.
class DeferredSignals {
 public:
  DeferredSignals() {
    const std::lock_guard lock(mutex);
    if (holders++ > 0) return;
    for (std::size_t i = 0; i < kStopSignals.size(); ++i) {
      before[i] = std::signal(kStopSignals[i], [](int signal) { pending_signal = signal; });
      if (before[i] == SIG_IGN) std::signal(kStopSignals[i], SIG_IGN);  // as under nohup
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    const std::lock_guard lock(mutex);
    if (--holders > 0) return;
    for (std::size_t i = 0; i < kStopSignals.size(); ++i) std::signal(kStopSignals[i], before[i]);
    if (pending_signal != 0) std::raise(pending_signal.exchange(0));
  }

 private:
  static inline std::mutex mutex;
  static inline int holders = 0;
  static inline std::array<void (*)(int), kStopSignals.size()> before{};
};

void require_different(const std::filesystem::path& output, const std::filesystem::path& input) {
  std::error_code ignored;
  if (std::filesystem::equivalent(input, output, ignored)) {
    throw InputError(fmt::format("the output would replace its own input, {}", input.string()));
  }
}

void check_output(const Arguments& arguments, const std::filesystem::path& output,
                  const Extensions& extensions) {
  for (const std::filesystem::path& input :
       {arguments.model, arguments.input, arguments.new_input, arguments.weights})
    require_different(output, input);
  const std::string extension = io::extension_of(output);
  if (std::find(extensions.begin(), extensions.end(), extension) == extensions.end()) {
    throw InputError(fmt::format("the output '{}' must end in {}", output.string(),
                                 fmt::join(extensions, " or ")));
  }
  uninterrupted([&] { io::require_writable(output); });
}

}  // namespace

std::string check_outputs(const Arguments& arguments, const Extensions& extensions) {
  if (arguments.output.empty()) throw InputError("the output's name is empty");
  check_optional_outputs(arguments, extensions);
  return io::extension_of(arguments.output);
}

void check_optional_outputs(const Arguments& arguments, const Extensions& extensions) {
  if (!arguments.output.empty()) check_output(arguments, arguments.output, extensions);
  if (!arguments.report.empty()) check_output(arguments, arguments.report, {".html", ".htm"});
  if (!arguments.index.empty()) check_output(arguments, arguments.index, {".csv"});
  if (!arguments.plot.empty()) check_output(arguments, arguments.plot, kFigureExtensions);
  if (!arguments.sheet.empty()) check_output(arguments, arguments.sheet, kFigureExtensions);
  if (!arguments.new_output.empty()) check_output(arguments, arguments.new_output, extensions);
  std::set<std::filesystem::path> files;
  for (const std::filesystem::path& output : arguments.outputs()) {
    if (!files.insert(weakly_canonical(absolute(output))).second)
      throw InputError(fmt::format("two outputs are the same file, {}", output.string()));
  }
  const bool has_sheet_option = !arguments.shown.empty() || arguments.sheet_columns;
  if (has_sheet_option && !is_figure(io::extension_of(arguments.output)) && arguments.sheet.empty())
    throw InputError("--show and --columns are for a sheet, but none is drawn");
}

void require_spared(const Arguments& arguments, const std::filesystem::path& input,
                    const io::Data& data) {
  for (const std::filesystem::path& output : arguments.outputs()) {
    std::error_code ignored;
    if (!is_directory(input, ignored) || !exists(output, ignored)) continue;
    for (const std::string& name : data.names) require_different(output, input / name);
  }
}

void uninterrupted(const std::function<void()>& write) {
  const DeferredSignals deferred;
  write();
}

bool is_asked_to_stop() { return pending_signal != 0; }

}  // namespace gpupca::app
