// Which characters part a table's cells and mark its decimals.

#include <fmt/format.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "io/bytes.hpp"
#include "io/csv_layout.hpp"

namespace gpupca::io {
namespace {

constexpr std::size_t kNoPlace = std::string_view::npos;

// A table is judged by its first records: as many as fit these bounds.
constexpr std::size_t kLeastRecords = 12;
constexpr std::size_t kMostRecords = 300;
constexpr std::size_t kMostJudgedBytes = 1 << 17;

/// The characters in numbers when `dialect` parts the records; 0 if it parts too few of them.
Index numeric_characters(std::string_view text, const Dialect& dialect, bool only_numbers) {
  const std::vector<std::string_view> records = first_records(text, dialect);
  Index characters = 0;
  for (const std::string_view record : records) {
    Index in_record = 0;
    bool pure = true;
    const std::vector<std::string_view> cells = cells_of(record, dialect.delimiter);
    for (const std::string_view cell : cells) {
      const bool number = kind_of_cell(cell) == CellKind::number;
      in_record += number ? std::ssize(cell) : 0;
      pure = pure && number;
    }
    if (cells.size() > 1 && (pure || !only_numbers)) characters += in_record;
  }
  return characters;
}

}  // namespace

std::vector<std::string_view> first_records(std::string_view text, const Dialect& dialect) {
  std::vector<std::string_view> records;
  std::size_t bytes = 0;
  while (!text.empty() &&
         records.size() < (bytes < kMostJudgedBytes ? kMostRecords : kLeastRecords)) {
    const std::string_view record = take_record(text, dialect);
    if (record.find_first_not_of(" \t\r\",;|") == std::string_view::npos && !records.empty())
      continue;
    if (cells_of(record, dialect.delimiter).empty()) continue;
    records.push_back(record);
    bytes += record.size();
  }
  return records;
}

std::string line_text(std::string_view text, const Dialect& dialect, std::string_view part) {
  return fmt::format("line {}", 1 + std::count(text.data(), part.data(), dialect.newline));
}

Dialect find_dialect(std::string_view text) {
  Dialect best;
  const std::string_view start = text.substr(0, kMostJudgedBytes);
  const auto count = [&](char c) { return std::count(start.begin(), start.end(), c); };
  if (count('\r') > 2 * count('\n')) best.newline = '\r';
  best.delimiter = '\t';  // for a single column, whatever its cells hold
  Index most = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (start.find(delimiter) == std::string_view::npos) continue;
    // Spaces occur within cells too, so against another delimiter they must leave only numbers.
    const Index characters =
        numeric_characters(text, {best.newline, delimiter}, delimiter == ' ' && most > 0);
    if (characters <= most) continue;
    most = characters;
    best.delimiter = delimiter;
  }
  return best;
}

char find_decimal(std::string_view text, const Dialect& dialect,
                  const std::vector<std::string_view>& numbers) {
  Index points = 0;
  Index commas = 0;
  std::string_view either;  // such as 1.234
  for (const std::string_view number : numbers) {
    const std::optional<double> by_point = parse_number(number, '.');
    const std::optional<double> by_comma = parse_number(number, ',');
    points += by_point && !by_comma ? 1 : 0;
    commas += by_comma && !by_point ? 1 : 0;
    if (by_point && by_comma && *by_point != *by_comma &&
        (either.empty() || (either.find(',') == kNoPlace && number.find(',') != kNoPlace))) {
      either = number;
    }
  }
  if (points + commas > 0) return points >= commas ? '.' : ',';
  // Semicolons go with decimal commas, and the other delimiters with points.
  const char usual = dialect.delimiter == ';' ? ',' : '.';
  if (either.empty()) return '.';
  if (either.find(usual) != std::string_view::npos) return usual;
  throw FileError(fmt::format(
      "{}: {} may have decimals or thousands; say which with --decimal point or --decimal comma",
      line_text(text, dialect, either), excerpt(either)));
}

}  // namespace gpupca::io
