#pragma once

#include <string>
#include <vector>

#include "io/base/wanted.hpp"
#include "io/table/csv_records.hpp"

/// How a table is written. Where its first lines could be read in two ways, these functions throw
/// OptionError.
namespace gpupca::io::detail {

struct CsvLayout {
  /// ColumnRole, and a column that must stay empty.
  enum class Role { feature, name, label, ignored, blank };

  std::string_view file;  ///< all of the text, for the numbers of its lines
  Dialect dialect;
  std::string_view body;  ///< from the first sample to the last line that is not skipped
  bool samples_are_columns = false;
  std::vector<Role> roles;          ///< for each column
  std::vector<char> integers;       ///< for each column: whether it starts with integers only
  std::vector<std::string> header;  ///< for each column, or empty
  TableFormat format;
  std::vector<std::string> notes;

  /// "line 7", for a part of the file.
  [[nodiscard]] std::string line_text(std::string_view part) const;
  /// "column 3", with its name if it has one.
  [[nodiscard]] std::string column_text(std::size_t column) const;
  /// How an option names this column and no other.
  [[nodiscard]] std::string column_option(std::size_t column) const;
};

CsvLayout find_layout(std::string_view file, const Wanted& wanted);

// Its steps.

char find_newline(std::string_view text);
char find_delimiter(std::string_view text, char newline);
/// The decimal mark of some numbers of the table, or nothing if none of them has one. `expected`
/// settles numbers such as 1,234.
std::optional<char> find_decimal(const CsvLayout& layout,
                                 const std::vector<std::string_view>& numbers,
                                 std::optional<char> expected);

/// Positions among TableHead::records.
struct TableStart {
  std::optional<std::size_t> header;
  std::size_t first_sample = 0;
};
TableStart find_start(const TableHead& head, const Wanted& wanted);

/// Sets the layout's roles and its format's columns, from its header and the head's samples.
void assign_roles(const TableHead& head, std::size_t first_sample, const Wanted& wanted,
                  CsvLayout& layout);

/// Throws OptionError if a row sums up the others. `records` are the rows of `data` as text.
void require_no_total(const CsvLayout& layout, const std::vector<std::string_view>& records,
                      const Data& data);

}  // namespace gpupca::io::detail
