// A spreadsheet's row of totals or means would pass for a sample, and a total would dwarf the
// others.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/arithmetic.hpp"
#include "io/base/bytes.hpp"
#include "io/table/csv_layout.hpp"

namespace gpupca::io::detail {
namespace {

constexpr Index kMostSummaryRows = 6;      // at a table's end
constexpr Index kMostRowsSearched = 1000;  // for another use of a word as a label

std::string marker_in(std::string_view cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return lower_case(cell.substr(0, 16));
}

bool marks_a_total(const std::string& word) {
  static const std::set<std::string> words = {"gesamt", "grand total", "subtotal", "sum",
                                              "summe",  "total",       "totals"};
  return words.contains(word);
}

bool marks_a_mean(const std::string& word) { return word == "average" || word == "mean"; }

/// Whether `row` is the sum of `others` in every column, to 0.1%, and not only zeros. Here and
/// below, missing values are passed over, as a spreadsheet does.
bool is_sum_of(MatrixView row, MatrixView others) {
  if (others.rows < 3 || others.cols < 2) return false;
  Index telling = 0;
  for (Index j = 0; j < others.cols; ++j) {
    if (std::isnan(row(0, j))) continue;
    double sum = 0;
    for (Index i = 0; i < others.rows; ++i) {
      const double value = *others.at<double>(i, j);
      sum += std::isnan(value) ? 0 : value;
    }
    if (std::abs(sum - row(0, j)) > 1e-3 * std::abs(sum)) return false;
    telling += sum == 0 ? 0 : 1;
  }
  return telling > 1;
}

/// Whether `row` is the mean of `others` in every column, to 1% of their range.
bool is_mean_of(MatrixView row, MatrixView others) {
  for (Index j = 0; j < others.cols && others.rows > 1; ++j) {
    double sum = 0;
    double count = 0;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (Index i = 0; i < others.rows; ++i) {
      if (std::isnan(others(i, j))) continue;
      sum += others(i, j);
      count += 1;
      least = std::min(least, others(i, j));
      most = std::max(most, others(i, j));
    }
    if (std::abs(sum / count - row(0, j)) > 0.01 * (most - least)) return false;
  }
  return others.rows > 1;
}

class TotalFinder {
 public:
  TotalFinder(const CsvLayout& layout, const std::vector<std::string_view>& records,
              MatrixView values)
      : layout_(layout), records_(records), values_(values), rows_(values.rows) {}

  void check_the_end() const {
    for (Index row = std::max<Index>(1, rows_ - kMostSummaryRows); row < rows_; ++row) {
      const std::vector<std::string_view> cells =
          cells_of(records_[row], layout_.dialect.delimiter);
      for (std::size_t j = 0; j < std::min(cells.size(), layout_.roles.size()); ++j) {
        if (layout_.roles[j] == CsvLayout::Role::feature) continue;
        const std::string word = marker_in(cells[j]);
        if (marks_a_total(word) || (marks_a_mean(word) && !is_a_label(row, j, word)))
          refuse(row,
                 fmt::format("is marked {}, as if it summed up the samples", excerpt(cells[j])));
      }
    }
    Index remarks = rows_;
    while (remarks > 0 && std::isnan(values_(remarks - 1, 0)) && has_only_a_text(remarks - 1))
      --remarks;
    if (remarks < rows_) refuse(remarks, "may be a remark, or a sample without any value");
    if (is_sum_of(values_.row_range(rows_ - 1, 1), values_.row_range(0, rows_ - 1)))
      refuse(rows_ - 1, "is the sum of the lines above it");
  }

  /// `texts` are the rows' names or labels, if they have any.
  void check_the_rest(const std::vector<std::string>& texts) const {
    for (Index row = 0; row < std::ssize(texts); ++row) {
      const bool is_total = row == 0 && marks_a_total(marker_in(texts[0])) &&
                            is_sum_of(values_.row_range(0, 1), values_.row_range(1, rows_ - 1));
      if (!is_total && marker_in(texts[row]) != "subtotal") continue;
      throw OptionError(
          fmt::format("{} is marked {}, as if it summed up other samples; remove the line",
                      layout_.line_text(records_[row]), excerpt(texts[row])),
          {keep_all()});
    }
  }

 private:
  [[nodiscard]] bool has_only_a_text(Index row) const {
    const std::vector<std::string_view> cells = cells_of(records_[row], layout_.dialect.delimiter);
    return cells.size() == 1 && kind_of_cell(cells[0]) == CellKind::text;
  }

  /// "average" may be a grade: other rows have it too, and this one is not the mean of those above.
  [[nodiscard]] bool is_a_label(Index row, std::size_t column, const std::string& word) const {
    Index uses = 0;
    Index group = 0;  // the first row after the word's last use above this one
    for (Index i = std::max<Index>(0, rows_ - kMostRowsSearched); i < rows_; ++i) {
      std::string_view rest = records_[i];
      for (std::size_t j = 0; j < column; ++j) take_cell(rest, layout_.dialect.delimiter);
      if (marker_in(take_cell(rest, layout_.dialect.delimiter)) != word) continue;
      ++uses;
      if (i < row) group = i + 1;
    }
    const MatrixView own = values_.row_range(row, 1);
    return uses > 1 && !is_mean_of(own, values_.row_range(group, row - group));
  }

  static Remedy keep_all() { return {"read every line as a sample", {{"skip_footer", "0"}}}; }

  [[noreturn]] void refuse(Index row, const std::string& finding) const {
    const std::string_view file = layout_.file;
    const char* end = file.data() + file.find_last_not_of(" \t\r\n");
    const Index lines = 1 + std::count(records_[row].data(), end, layout_.dialect.newline);
    throw OptionError(layout_.line_text(records_[row]) + " " + finding,
                      {{lines > 1 ? "leave it out with all below it" : "leave it out",
                        {{"skip_footer", std::to_string(lines)}}},
                       keep_all()});
  }

  const CsvLayout& layout_;
  const std::vector<std::string_view>& records_;
  MatrixView values_;
  Index rows_;
};

}  // namespace

void require_no_total(const CsvLayout& layout, const std::vector<std::string_view>& records,
                      const Data& data) {
  if (records.empty() || (layout.format.below && layout.format.below->count == 0)) return;
  const TotalFinder finder(layout, records, data.view);
  finder.check_the_end();
  finder.check_the_rest(data.names);
  finder.check_the_rest(data.labels);
}

}  // namespace gpupca::io::detail
