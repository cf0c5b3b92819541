#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <string_view>

#include "gpupca/context.hpp"
#include "gpupca/io/tables.hpp"

namespace gpupca::app {

using Json = nlohmann::ordered_json;

/// What a command tells: lines of text or one JSON object on stdout, and progress on stderr.
class Console {
 public:
  /// `kept` collects the JSON, and shows nothing.
  enum class Mode { text, json, kept };

  explicit Console(Mode mode);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_bar(); }

  /// Printed at once, unless JSON is wanted.
  void say(std::string_view topic, std::string_view text);
  /// The same for a table, between empty lines.
  void print_table(const io::ResultTable& table);
  [[nodiscard]] bool shows_text() const { return mode_ == Mode::text; }
  /// Printed by finish, if JSON is wanted.
  Json& json() { return object_; }
  /// Throws Error if stdout could not be written, unless its reader has left.
  void finish();

  /// Prints one line of JSON at once.
  void print_line(const Json& json);

  /// Draws a bar if stderr is a terminal and the work has gone on for a while.
  void show(const Progress& progress);

 private:
  void print(const std::string& line);
  void clear_bar();

  Mode mode_;
  bool on_terminal_;
  bool bar_is_drawn_ = false;
  bool lost_output_ = false;
  std::chrono::steady_clock::time_point next_draw_;
  Json object_ = Json::object();
};

}  // namespace gpupca::app
