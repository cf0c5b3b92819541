#include "apps/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "gpupca/error.hpp"

namespace gpupca::app {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 30;

void flush_stdout() {
  if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
}

}  // namespace

Console::Console(bool json)
    : wants_json_(json),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(std::chrono::steady_clock::now() + 250ms) {}

void Console::say(std::string_view topic, std::string_view text) {
  if (wants_json_) return;
  clear_bar();
  fmt::print("{:<12}{}\n", topic, text);
  flush_stdout();
}

void Console::finish() {
  clear_bar();
  if (wants_json_) fmt::print("{}\n", object_.dump(-1, ' ', false, Json::error_handler_t::replace));
  flush_stdout();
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
