#include "io/table/csv_cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/base/bytes.hpp"

namespace gpupca::io::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kMaxNumberLength = 400;

constexpr std::array kSpaces = {" "sv, "\u00a0"sv, "\u202f"sv, "\u2009"sv};
constexpr std::array kCurrencies = {"$"sv, "€"sv, "£"sv, "¥"sv};
constexpr std::array kApostrophes = {"'"sv, "\u2019"sv};
constexpr std::array kMinuses = {"-"sv, "\u2212"sv, "\u2013"sv};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_padding(char c, char delimiter) {
  return c == ' ' || c == '\r' || (c == '\t' && delimiter != '\t');
}

std::string_view without_leading_padding(std::string_view text, char delimiter) {
  while (!text.empty() && is_padding(text.front(), delimiter)) text.remove_prefix(1);
  return text;
}

std::string_view without_padding(std::string_view text, char delimiter) {
  while (!text.empty() && is_padding(text.back(), delimiter)) text.remove_suffix(1);
  return without_leading_padding(text, delimiter);
}

/// Where the quote closes that opens `text`. If it does not close at a cell's end it is just a
/// character, so that a stray one cannot swallow the lines after it.
std::size_t closing_quote(std::string_view text, char delimiter) {
  if (!text.starts_with('"')) return kNone;
  std::size_t quote = text.find('"', 1);
  while (quote != kNone && text.substr(quote).starts_with("\"\""))
    quote = text.find('"', quote + 2);
  if (quote == kNone) return kNone;
  const std::string_view after = text.substr(quote + 1);
  const std::string_view next = without_leading_padding(after, delimiter);
  const bool ends = next.empty() || next[0] == delimiter || next[0] == '\n' || after[0] == '\r' ||
                    (delimiter == ' ' && next.size() < after.size());
  return ends ? quote : kNone;
}

template <class Words>
bool take_prefix(std::string_view& text, const Words& words) {
  for (const std::string_view word : words) {
    if (!text.starts_with(word[0]) || !text.starts_with(word)) continue;  // the first is quicker
    text.remove_prefix(word.size());
    return true;
  }
  return false;
}

/// Skips spaces and currency signs.
void skip_ornaments(std::string_view& text) {
  while (!text.empty() && !is_digit(text[0]) &&
         (take_prefix(text, kSpaces) || take_prefix(text, kCurrencies))) {
  }
}

/// A number's characters as from_chars reads them.
class PlainNumber {
 public:
  void push(char c) { characters_[size_++] = c; }

  std::size_t take_digits(std::string_view& text) {
    const std::size_t before = size_;
    for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1)) push(text[0]);
    return size_ - before;
  }

  /// The digits before the decimal mark. Returns false if they are grouped wrongly.
  bool take_integer_part(std::string_view& text, char group_mark) {
    const bool may_group = !text.starts_with('0');
    const std::size_t first = take_digits(text);
    for (std::size_t last = 3;;) {
      std::string_view rest = text;
      const bool marked =
          !rest.empty() && (take_prefix(rest, std::array{std::string_view(&group_mark, 1)}) ||
                            take_prefix(rest, kSpaces) || take_prefix(rest, kApostrophes));
      if (!marked || rest.empty() || !is_digit(rest[0])) return last == 3;
      text = rest;
      last = take_digits(text);
      // India has groups of two before the last.
      if (!may_group || first < 1 || first > 3 || last < 2 || last > 3) return false;
    }
  }

  [[nodiscard]] std::optional<double> value() const {
    double number = 0;
    const auto [end, error] =
        std::from_chars(characters_.data(), characters_.data() + size_, number);
    if (error != std::errc() || end != characters_.data() + size_) return std::nullopt;
    return number;
  }

 private:
  std::array<char, kMaxNumberLength> characters_;
  std::size_t size_ = 0;
};

}  // namespace

std::string_view take_record(std::string_view& rest, const Dialect& dialect) {
  std::size_t end = std::min(rest.find(dialect.newline), rest.size());
  for (std::size_t quote = 0; (quote = rest.substr(0, end).find('"', quote)) != kNone; ++quote) {
    std::size_t start = quote;
    while (start > 0 && rest[start - 1] != dialect.delimiter &&
           is_padding(rest[start - 1], dialect.delimiter))
      --start;
    if (start > 0 && rest[start - 1] != dialect.delimiter) continue;
    const std::size_t length = closing_quote(rest.substr(quote), dialect.delimiter);
    if (length != kNone) quote += length;
    if (quote > end) end = std::min(rest.find(dialect.newline, quote), rest.size());
  }
  const std::string_view record = rest.substr(0, end);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  return record;
}

std::string_view take_cell(std::string_view& rest, char delimiter) {
  rest = without_leading_padding(rest, delimiter);
  const std::size_t quote = closing_quote(rest, delimiter);
  std::size_t end = quote == kNone ? 0 : quote;
  while (end < rest.size() && rest[end] != delimiter && (delimiter != ' ' || rest[end] != '\t'))
    ++end;
  const std::string_view cell = quote == kNone ? rest.substr(0, end) : rest.substr(1, quote - 1);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  return without_padding(cell, ',');
}

std::vector<std::string_view> cells_of(std::string_view record, char delimiter) {
  std::vector<std::string_view> cells;
  while (!record.empty()) cells.push_back(take_cell(record, delimiter));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string cell_text(std::string_view cell) {
  // A spreadsheet's mark for text, unless it is one of a pair of quotes.
  if (cell.starts_with('\'') && !cell.ends_with('\'')) cell.remove_prefix(1);
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1)
    text += cell[i];
  return text;
}

std::optional<double> parse_number(std::string_view cell, char decimal) {
  if (cell.size() >= kMaxNumberLength) return std::nullopt;
  PlainNumber plain;
  skip_ornaments(cell);
  const bool bracketed = cell.starts_with('(') && cell.ends_with(')');
  if (bracketed) cell = cell.substr(1, cell.size() - 2);
  if (bracketed || take_prefix(cell, kMinuses)) {
    plain.push('-');
  } else if (cell.starts_with('+')) {
    cell.remove_prefix(1);
  }
  skip_ornaments(cell);
  if (!plain.take_integer_part(cell, decimal == '.' ? ',' : '.')) return std::nullopt;
  if (cell.starts_with(decimal)) {
    cell.remove_prefix(1);
    plain.push('.');
    plain.take_digits(cell);
  }
  if (cell.starts_with('e') || cell.starts_with('E')) {
    cell.remove_prefix(1);
    plain.push('e');
    if (take_prefix(cell, kMinuses)) {
      plain.push('-');
    } else if (cell.starts_with('+')) {
      cell.remove_prefix(1);
    }
    plain.take_digits(cell);
  }
  skip_ornaments(cell);
  const std::optional<double> number = cell.empty() || cell == "%" ? plain.value() : std::nullopt;
  return number && cell == "%" ? *number / 100 : number;
}

CellKind kind_of_cell(std::string_view cell) {
  if (parse_number(cell, '.') || parse_number(cell, ',')) return CellKind::number;
  constexpr std::array kMissing = {""sv,     "-"sv,    "--"sv,     "."sv,     "?"sv,    "na"sv,
                                   "n/a"sv,  "n.a."sv, "#n/a"sv,   "nan"sv,   "-nan"sv, "null"sv,
                                   "none"sv, "\\n"sv,  "\u2013"sv, "\u2014"sv};
  const std::string lower = lower_case(cell.substr(0, kMaxNumberLength));
  if (std::count(kMissing.begin(), kMissing.end(), lower) > 0) return CellKind::missing;
  const bool failed_formula =
      cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?') || cell.ends_with('#'));
  const bool infinite =
      lower == "inf" || lower == "-inf" || lower == "infinity" || lower == "-infinity";
  // A number with a bound or a mark for text before it, a minus after it, or a short unit.
  const std::size_t space = cell.rfind(' ');
  std::string_view core = space != kNone && cell.size() - space <= 5 ? cell.substr(0, space) : cell;
  if (take_prefix(core, std::array{"<"sv, ">"sv, "~"sv, "'"sv}) || core.ends_with('-')) {
    core.remove_suffix(core.ends_with('-') ? 1 : 0);
  }
  const bool adorned = parse_number(core, '.') || parse_number(core, ',');
  return failed_formula || infinite || adorned ? CellKind::garbled : CellKind::text;
}

}  // namespace gpupca::io::detail
