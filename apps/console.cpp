#include "apps/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "gpupca/error.hpp"
#include "io/base/utf8.hpp"

namespace gpupca::app {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 30;

}  // namespace

Console::Console(Mode mode)
    : mode_(mode),
      on_terminal_(mode != Mode::kept && isatty(STDERR_FILENO) != 0),
      next_draw_(std::chrono::steady_clock::now() + 250ms) {}

// A failure to print must not stop the work, whose files matter more.
void Console::print(const std::string& line) {
  clear_bar();
  const bool printed = std::puts(io::valid_utf8(line).c_str()) >= 0 && std::fflush(stdout) == 0;
  lost_output_ = lost_output_ || (!printed && errno != EPIPE);
}

void Console::say(std::string_view topic, std::string_view text) {
  if (mode_ == Mode::text) print(fmt::format("{:<12}{}", topic, text));
}

void Console::print_line(const Json& json) {
  print(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Console::finish() {
  if (mode_ == Mode::json && !object_.empty()) print_line(object_);
  if (lost_output_) throw Error("cannot write to standard output");
}

void Console::show(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + 80ms;
  bar_is_drawn_ = true;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  fmt::print(stderr, "\r{:<20} [{:<{}}] {:3.0f}%", progress.stage,
             std::string(static_cast<std::size_t>(fraction * kBarWidth), '#'), kBarWidth,
             100 * fraction);
}

void Console::clear_bar() {
  if (std::exchange(bar_is_drawn_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace gpupca::app
