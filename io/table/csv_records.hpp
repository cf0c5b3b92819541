#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpupca/view.hpp"
#include "io/table/csv_cells.hpp"

/// The first records of a table, by which its layout is judged.
namespace gpupca::io::detail {

/// Up to 300 records from the start of `text`, or fewer if they are long. Blank ones are left out.
std::vector<std::string_view> first_records(std::string_view text, const Dialect& dialect);

/// The number, from 1, of the line of `file` in which `part` starts.
Index line_number(std::string_view file, const Dialect& dialect, std::string_view part);

struct Record {
  Record(std::string_view line, char delimiter);

  /// Beyond the last cell, cells are empty.
  [[nodiscard]] std::string_view cell(std::size_t j) const {
    return j < cells.size() ? cells[j] : "";
  }
  [[nodiscard]] CellKind kind(std::size_t j) const {
    return j < cells.size() ? kinds[j] : CellKind::missing;
  }

  std::string_view text;
  std::vector<std::string_view> cells;
  std::vector<CellKind> kinds;
  Index numbers = 0;  ///< cells of CellKind::number
  Index words = 0;    ///< cells of CellKind::text
};

/// Whether there are some names, and each is in one of the record's cells.
bool names_all(const Record& record, const std::vector<std::string>& names);

/// The values of some cells, along a row or down a column; unset where a cell is not a number.
using Numbers = std::vector<std::optional<double>>;

/// Whether there are two or more, all ascending or all descending.
bool is_monotonic(const Numbers& values);
/// Whether there are two or more, all integers that ascend by equal steps.
bool ascends_evenly(const Numbers& values);
/// Whether they are first, first + 1, first + 2 and so on.
bool counts_from(double first, const Numbers& values);

struct TableHead {
  /// `table` is a part of `whole_file`. Throws FileError if its first records have no number.
  TableHead(std::string_view whole_file, std::string_view table, const Dialect& spelling);

  [[nodiscard]] Index line_of(std::size_t record) const {
    return line_number(file, dialect, records[record].text);
  }
  /// The cell's value, with whichever decimal mark reads it.
  [[nodiscard]] std::optional<double> number(std::size_t record, std::size_t column) const;

  std::string_view file;
  Dialect dialect;
  std::vector<Record> records;
  /// For each column of the commonest width, whether most of its cells are numbers.
  std::vector<bool> numeric;
};

}  // namespace gpupca::io::detail
