#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The records, cells and numbers of delimited text.
namespace gpupca::io::detail {

struct Dialect {
  char newline = '\n';
  char delimiter = ',';  ///< a space stands for any run of spaces and tabs
  char decimal = '.';
};

/// Semicolons go with decimal commas, and the other delimiters with points.
inline char usual_decimal(char delimiter) { return delimiter == ';' ? ',' : '.'; }

/// Takes the next record from `rest`: a line, or more if a quoted cell spans them.
std::string_view take_record(std::string_view& rest, const Dialect& dialect);
/// Takes the next cell from `rest`, without its padding and quotes; after the last, empty ones.
std::string_view take_cell(std::string_view& rest, char delimiter);
/// All of a record's cells but the empty ones at its end.
std::vector<std::string_view> cells_of(std::string_view record, char delimiter);
/// What a cell of text says.
std::string cell_text(std::string_view cell);

/// A finite number as a spreadsheet may show it: with groups of digits, a currency sign, a percent
/// sign, or brackets for a minus.
std::optional<double> parse_number(std::string_view cell, char decimal);

enum class CellKind {
  number,   ///< with either decimal mark
  missing,  ///< empty, or a word for that such as NA
  garbled,  ///< meant as a number, such as "12 kg" or "<0.1"
  text
};
CellKind kind_of_cell(std::string_view cell);

}  // namespace gpupca::io::detail
