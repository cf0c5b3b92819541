#include "io/array/matrix_market.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "gpupca/error.hpp"
#include "io/base/bytes.hpp"

namespace gpupca::io::detail {
namespace {

constexpr std::string_view kMarketBanner = "%%matrixmarket";

std::string_view without_byte_order_mark(std::string_view file) {
  return file.starts_with("\xef\xbb\xbf") ? file.substr(3) : file;
}

std::string in_lower_case(std::string_view word) {
  std::string lower(word);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

/// The file's words, line by line.
class MarketLines {
 public:
  explicit MarketLines(std::string_view file) : rest_(file) { take_line(); }

  /// Moves to the next line that is no comment and not blank. Returns false at the end.
  bool next() {
    if (!word().empty()) fail("it has more fields than the header calls for");
    while (!rest_.empty()) {
      take_line();
      line_.remove_prefix(std::min(line_.find_first_not_of(" \t"), line_.size()));
      if (!line_.empty() && line_[0] != '%') return true;
    }
    return false;
  }

  std::string_view word() {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    const auto* begin = std::find_if_not(line_.begin(), line_.end(), is_blank);
    const auto* end = std::find_if(begin, line_.end(), is_blank);
    line_ = {end, line_.end()};
    return {begin, end};
  }

  double number() {
    std::string_view text = word();
    if (text.empty()) fail("it has fewer fields than the header calls for");
    if (text.starts_with('+')) text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || !std::isfinite(value))
      fail(excerpt(text) + " is not a finite number");
    return value;
  }

  Index integer(Index least, Index most, std::string_view what) {
    const double value = number();
    if (value != std::floor(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most))
      fail(fmt::format("{} must be an integer from {} to {}, not {}", what, least, most, value));
    return static_cast<Index>(value);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw FileError(fmt::format("line {}: {}", count_, cause));
  }

 private:
  void take_line() {
    const auto* end =
        std::find_if(rest_.begin(), rest_.end(), [](char c) { return c == '\n' || c == '\r'; });
    line_ = {rest_.begin(), end};
    rest_ = {end, rest_.end()};
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    ++count_;
  }

  std::string_view rest_;
  std::string_view line_;
  Index count_ = 0;
};

}  // namespace

bool is_matrix_market(std::string_view file) {
  return in_lower_case(without_byte_order_mark(file).substr(0, kMarketBanner.size())) ==
         kMarketBanner;
}

Coordinates parse_matrix_market(std::string_view file) {
  MarketLines lines(without_byte_order_mark(file));
  lines.word();
  const auto one_of = [&](std::initializer_list<std::string_view> allowed) {
    std::string word = in_lower_case(lines.word());
    if (std::ranges::find(allowed, word) == allowed.end())
      lines.fail(fmt::format("a Matrix Market file must be {}, not {}", fmt::join(allowed, " or "),
                             excerpt(word)));
    return word;
  };
  one_of({"matrix"});
  const bool is_array = one_of({"coordinate", "array"}) == "array";
  const bool has_values =
      one_of({"real", "double", "integer", "unsigned-integer", "pattern"}) != "pattern";
  const std::string symmetry = one_of({"general", "symmetric", "hermitian", "skew-symmetric"});
  const bool mirrors = symmetry != "general";
  const bool is_skew = symmetry == "skew-symmetric";

  if (!lines.next()) throw FileError("it is truncated: it has no line of sizes");
  Coordinates matrix;
  matrix.rows = lines.integer(0, INT32_MAX, "the number of rows");
  matrix.cols = lines.integer(0, INT32_MAX, "the number of columns");
  if (mirrors && matrix.rows != matrix.cols) lines.fail("a symmetric matrix must be square");
  const Index count = !is_array ? lines.integer(0, Index{1} << 53, "the number of entries")
                      : mirrors ? matrix.rows * (matrix.rows + (is_skew ? -1 : 1)) / 2
                                : matrix.rows * matrix.cols;
  matrix.entries.reserve(std::min(count, std::ssize(file) / 4));
  // An array lists its columns in turn: of a symmetric one, the part from the diagonal down.
  const auto first_row = [&](Index col) { return mirrors ? col + (is_skew ? 1 : 0) : 0; };
  Index row = first_row(0) - 1;
  Index col = 0;
  for (Index done = 0; done < count; ++done) {
    if (!lines.next())
      throw FileError(fmt::format("it is truncated: it has {} of its {} entries", done, count));
    if (!is_array) {
      row = lines.integer(1, matrix.rows, "a row") - 1;
      col = lines.integer(1, matrix.cols, "a column") - 1;
    } else if (++row == matrix.rows) {
      row = first_row(++col);
    }
    const double value = has_values ? lines.number() : 1;
    if (value == 0) continue;
    matrix.entries.push_back({row, col, value});
    if (mirrors && row != col) matrix.entries.push_back({col, row, is_skew ? -value : value});
  }
  if (lines.next())
    lines.fail(fmt::format("the file should have ended after its {} entries", count));
  return matrix;
}

}  // namespace gpupca::io::detail
