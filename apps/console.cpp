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
  if (mode_ == Mode::text) print(fmt::format("{:<12}{}", topic, io::printable(text)));
}

void Console::print_table(const io::ResultTable& table) {
  if (!shows_text()) return;
  std::vector<std::string> lines(1 + table[0].size());
  for (const io::ResultColumn& column : table) {
    std::vector<std::string> cells = {column.name};
    for (Index row = 0; row < column.size(); ++row) cells.push_back(column.shown(row));
    std::ptrdiff_t width = 0;
    for (const std::string& cell : cells)
      width =
          std::max(width, std::ranges::count_if(cell, [](char c) { return (c & 0xc0) != 0x80; }));
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] += column.texts.empty() ? fmt::format("  {:>{}}", cells[i], width)
                                       : fmt::format("  {:<{}}", cells[i], width);
  }
  print("");
  for (const std::string& line : lines) print(line.substr(0, line.find_last_not_of(' ') + 1));
  print("");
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
