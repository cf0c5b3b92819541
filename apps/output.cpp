#include "apps/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>

#include "gpupca/io.hpp"

namespace gpupca::app {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t pending_signal = 0;

class DeferredSignals {
 public:
  DeferredSignals() {
    for (std::size_t i = 0; i < kStopSignals.size(); ++i) {
      before_[i] = std::signal(kStopSignals[i], [](int signal) { pending_signal = signal; });
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (std::size_t i = 0; i < kStopSignals.size(); ++i) std::signal(kStopSignals[i], before_[i]);
    if (pending_signal != 0) std::raise(pending_signal);
  }

 private:
  std::array<void (*)(int), kStopSignals.size()> before_{};
};

}  // namespace

std::string check_output(const Arguments& arguments,
                         std::initializer_list<std::string_view> extensions) {
  const std::filesystem::path& output = arguments.output;
  std::string extension = output.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (std::find(extensions.begin(), extensions.end(), extension) == extensions.end()) {
    throw InputError(fmt::format("the output, {}, must end in {}", output.string(),
                                 fmt::join(extensions, " or ")));
  }
  for (const std::filesystem::path& input : {arguments.model, arguments.input}) {
    std::error_code ignored;
    if (std::filesystem::equivalent(input, output, ignored)) {
      throw InputError(fmt::format("the output would replace its own input, {}", input.string()));
    }
  }
  uninterrupted([&] { io::require_writable(output); });
  return extension;
}

void uninterrupted(const std::function<void()>& write) {
  const DeferredSignals deferred;
  write();
}

}  // namespace gpupca::app
