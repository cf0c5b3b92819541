#pragma once

#include <string>
#include <vector>

#include "io/csv_cells.hpp"
#include "io/wanted.hpp"

namespace gpupca::io {

/// How a table is written, as its first lines show.
struct CsvLayout {
  enum class Role { feature, name, label, ignored, blank };

  Dialect dialect;
  std::string_view body;            ///< from the first sample on
  std::vector<Role> roles;          ///< for each column
  std::vector<char> whole;          ///< for each column: whether it starts with whole numbers only
  std::vector<std::string> header;  ///< for each column, or empty
  std::vector<std::string> notes;

  /// "column 3", with its name if it has one.
  [[nodiscard]] std::string column_text(std::size_t column) const;
};

/// Throws FileError where the text is ambiguous.
CsvLayout find_layout(std::string_view text, const Wanted& wanted);

/// The delimiter and the newline. The decimal mark is left as it is.
Dialect find_dialect(std::string_view text);
/// The decimal mark of some numbers from `text`. Throws FileError if they read both ways.
char find_decimal(std::string_view text, const Dialect& dialect,
                  const std::vector<std::string_view>& numbers);

/// The records that a table is judged by, blank ones left out.
std::vector<std::string_view> first_records(std::string_view text, const Dialect& dialect);
/// "line 7", for a part of `text`.
std::string line_text(std::string_view text, const Dialect& dialect, std::string_view part);

}  // namespace gpupca::io
