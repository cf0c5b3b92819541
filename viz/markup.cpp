#include "viz/markup.hpp"

#include <fmt/format.h>

#include "io/base/utf8.hpp"

namespace gpupca::io::detail {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

std::string paragraph(std::string_view text) { return "<p>" + escaped(text) + "</p>\n"; }

std::string html_table(const ResultTable& table) {
  std::string html = R"(<div class="scrolls"><table>)";
  for (Index row = -1; row < table.at(0).size(); ++row) {
    html += "<tr>";
    for (const ResultColumn& column : table) {
      html += fmt::format("<{0}{1}>{2}</{0}>", row < 0 ? "th" : "td",
                          column.texts.empty() ? R"( class="number")" : "",
                          escaped(row < 0 ? column.name : column.shown(row)));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

}  // namespace gpupca::io::detail
