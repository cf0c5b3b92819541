#include "io/table/csv_records.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "gpupca/io/option_error.hpp"

namespace gpupca::io::detail {
namespace {

// A table is judged by as many of its first records as fit these bounds.
constexpr std::size_t kLeastRecords = 12;
constexpr std::size_t kMostRecords = 300;
constexpr std::size_t kMostRecordBytes = 1 << 17;

}  // namespace

std::vector<std::string_view> first_records(std::string_view text, const Dialect& dialect) {
  std::vector<std::string_view> records;
  std::size_t bytes = 0;
  while (!text.empty() &&
         records.size() < (bytes < kMostRecordBytes ? kMostRecords : kLeastRecords)) {
    const std::string_view record = take_record(text, dialect);
    if (record.find_first_not_of(" \t\r\",;|") == std::string_view::npos && !records.empty())
      continue;
    if (cells_of(record, dialect.delimiter).empty()) continue;
    records.push_back(record);
    bytes += record.size();
  }
  return records;
}

Index line_number(std::string_view file, const Dialect& dialect, std::string_view part) {
  return 1 + std::count(file.data(), part.data(), dialect.newline);
}

Record::Record(std::string_view line, char delimiter)
    : text(line), cells(cells_of(line, delimiter)) {
  for (const std::string_view cell : cells) kinds.push_back(kind_of_cell(cell));
  numbers = std::count(kinds.begin(), kinds.end(), CellKind::number);
  words = std::count(kinds.begin(), kinds.end(), CellKind::text);
}

bool names_all(const Record& record, const std::vector<std::string>& names) {
  if (names.empty() || record.cells.size() < names.size()) return false;
  std::set<std::string> present;
  for (const std::string_view cell : record.cells) present.insert(cell_text(cell));
  return std::all_of(names.begin(), names.end(),
                     [&](const std::string& name) { return present.contains(name); });
}

bool is_monotonic(const Numbers& values) {
  const auto never = [&](auto relation) {
    return std::adjacent_find(values.begin(), values.end(), relation) == values.end();
  };
  return values.size() > 1 && std::count(values.begin(), values.end(), std::nullopt) == 0 &&
         (never(std::greater_equal<>()) || never(std::less_equal<>()));
}

bool ascends_evenly(const Numbers& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i] || *values[i] != std::floor(*values[i])) return false;
    if (i > 0 &&
        (*values[1] <= *values[0] || *values[i] - *values[i - 1] != *values[1] - *values[0]))
      return false;
  }
  return values.size() > 1;
}

bool counts_from(double first, const Numbers& values) {
  return ascends_evenly(values) && values[0] == first && values[1] == first + 1;
}

TableHead::TableHead(std::string_view whole_file, std::string_view table, const Dialect& spelling)
    : file(whole_file), dialect(spelling) {
  std::map<std::size_t, Index> numbers_by_width;
  for (const std::string_view line : first_records(table, dialect)) {
    const Record& record = records.emplace_back(line, dialect.delimiter);
    numbers_by_width[record.cells.size()] += record.numbers;
  }
  const auto commonest = std::max_element(numbers_by_width.begin(), numbers_by_width.end(),
                                          [](auto a, auto b) { return a.second < b.second; });
  if (commonest == numbers_by_width.end() || commonest->second == 0) {
    throw OptionError("it is not a table of numbers, nor any other format that gpupca reads",
                      {{"name the character between its cells", {{"delimiter", "CHARACTER"}}}});
  }
  numeric.resize(commonest->first);
  for (std::size_t j = 0; j < numeric.size(); ++j) {
    Index balance = 0;
    for (const Record& record : records) {
      if (record.cells.size() != numeric.size() || record.numbers == 0) continue;
      const CellKind kind = record.kinds[j];
      balance += kind == CellKind::number ? 2 : kind == CellKind::text ? -3 : -1;
    }
    numeric[j] = balance > 0;
  }
}

std::optional<double> TableHead::number(std::size_t record, std::size_t column) const {
  const std::string_view cell = records[record].cell(column);
  const char usual = usual_decimal(dialect.delimiter);
  const std::optional<double> value = parse_number(cell, usual);
  return value ? value : parse_number(cell, usual == '.' ? ',' : '.');
}

}  // namespace gpupca::io::detail
