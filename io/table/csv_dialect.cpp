// Which characters end a table's lines, separate its cells and mark its decimals.

#include <fmt/format.h>

#include <algorithm>

#include "io/base/bytes.hpp"
#include "io/table/csv_layout.hpp"

namespace gpupca::io::detail {
namespace {

constexpr std::size_t kMostJudgedBytes = 1 << 17;

/// The characters in numbers when `dialect` splits the records, in those that it does split.
Index numeric_characters(std::string_view text, const Dialect& dialect, bool only_numbers) {
  Index characters = 0;
  for (const std::string_view line : first_records(text, dialect)) {
    const Record record(line, dialect.delimiter);
    if (record.cells.size() < 2 || (only_numbers && record.numbers < std::ssize(record.cells)))
      continue;
    for (std::size_t j = 0; j < record.cells.size(); ++j)
      characters += record.kinds[j] == CellKind::number ? std::ssize(record.cells[j]) : 0;
  }
  return characters;
}

bool has_character(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

}  // namespace

char find_newline(std::string_view text) {
  const std::string_view start = text.substr(0, kMostJudgedBytes);
  const auto count = [&](char c) { return std::count(start.begin(), start.end(), c); };
  return count('\r') > 2 * count('\n') ? '\r' : '\n';
}

char find_delimiter(std::string_view text, char newline) {
  char best = '\t';  // for a single column, whatever its cells hold
  Index most = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (!has_character(text.substr(0, kMostJudgedBytes), delimiter)) continue;
    // Spaces occur within cells too, so against another delimiter they must leave only numbers.
    const Index characters =
        numeric_characters(text, {newline, delimiter}, delimiter == ' ' && most > 0);
    if (characters <= most) continue;
    most = characters;
    best = delimiter;
  }
  return best;
}

std::optional<char> find_decimal(const CsvLayout& layout,
                                 const std::vector<std::string_view>& numbers,
                                 std::optional<char> expected) {
  Index points = 0;
  Index commas = 0;
  std::string_view either;  // such as 1.234
  for (const std::string_view number : numbers) {
    const std::optional<double> by_point = parse_number(number, '.');
    const std::optional<double> by_comma = parse_number(number, ',');
    points += by_point && !by_comma ? 1 : 0;
    commas += by_comma && !by_point ? 1 : 0;
    if (by_point && by_comma && *by_point != *by_comma &&
        (either.empty() || (!has_character(either, ',') && has_character(number, ',')))) {
      either = number;
    }
  }
  if (points + commas > 0) return points >= commas ? '.' : ',';
  if (either.empty()) return std::nullopt;
  if (expected) return expected;
  if (const char usual = usual_decimal(layout.dialect.delimiter); has_character(either, usual))
    return usual;
  throw OptionError(fmt::format("{}: {} may have decimals or thousands", layout.line_text(either),
                                excerpt(either)),
                    {{"read points as decimal marks", {{"decimal", "'.'"}}},
                     {"read commas as decimal marks", {{"decimal", "','"}}}});
}

}  // namespace gpupca::io::detail
