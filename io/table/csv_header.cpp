// Which line of a table is its header, and which its first sample.
//
// Titles come first, then perhaps a header with a line of units, then the samples. A line that is
// none of these counts as a sample, so that the reader names what is wrong with it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/base/bytes.hpp"
#include "io/table/csv_layout.hpp"

namespace gpupca::io::detail {
namespace {

constexpr std::size_t kMostAxisLines = 4;

class StartFinder {
 public:
  StartFinder(const TableHead& head, const Wanted& wanted)
      : head_(head),
        records_(head.records),
        numeric_(head.numeric),
        numeric_columns_(std::count(numeric_.begin(), numeric_.end(), true)),
        wanted_(wanted),
        options_(wanted.options) {}

  TableStart find() {
    TableStart start = below_a_header_of_words();
    std::size_t& first = start.first_sample;
    while (first < records_.size() &&
           (start.header ? is_comment(records_[first]) || has_only_dashes(records_[first])
                         : is_title(records_[first])))
      ++first;
    if (first == records_.size()) return start;
    if (!start.header && options_.header.value_or(false)) {
      const bool is_above =
          first > 0 && is_whole(records_[first]) && records_[first - 1].cells.size() > 1;
      start.header = is_above ? first - 1 : first++;
    } else if (!start.header && !options_.header) {
      if (is_a_header_of_numbers(first)) {
        start.header = first++;
      } else {
        require_no_short_header(first);
      }
    }
    const bool is_settled = options_.header && (options_.skip_rows || !*options_.header);
    if (start.header && !is_settled) require_no_axis(start);
    return start;
  }

 private:
  [[nodiscard]] Index in_numeric_columns(const Record& record, CellKind kind) const {
    Index count = 0;
    for (std::size_t j = 0; j < numeric_.size(); ++j)
      count += numeric_[j] && record.kind(j) == kind ? 1 : 0;
    return count;
  }

  /// Words above most of the numbers. R leaves out the name of the first column.
  [[nodiscard]] bool is_header(const Record& record) const {
    const Index words =
        in_numeric_columns(record, CellKind::text) + in_numeric_columns(record, CellKind::garbled);
    const bool shifted = record.cells.size() + 1 == numeric_.size() &&
                         record.words == std::ssize(record.cells) && record.cells.size() > 1;
    return shifted || (record.cells.size() >= numeric_.size() && 2 * words > numeric_columns_);
  }

  [[nodiscard]] bool is_whole(const Record& record) const {
    return record.cells.size() >= numeric_.size() &&
           in_numeric_columns(record, CellKind::number) == numeric_columns_;
  }

  /// A sample's name may start with # too.
  [[nodiscard]] bool is_comment(const Record& record) const {
    return record.cells[0].starts_with('#') && record.kind(0) == CellKind::text &&
           !is_whole(record);
  }

  /// A line of units for quantities that have none.
  [[nodiscard]] static bool has_only_dashes(const Record& record) {
    return std::ranges::all_of(record.cells,
                               [](std::string_view cell) { return cell.empty() || cell == "-"; });
  }

  /// Words, perhaps with a number such as a year, that are too few for a sample.
  [[nodiscard]] bool is_title(const Record& record) const {
    if (is_comment(record)) return true;
    const bool starts_with_words =
        record.kind(0) != CellKind::number && (record.words > 0 || record.cells.size() == 1);
    return starts_with_words &&
           (record.numbers == 0 || 2 * record.cells.size() <= numeric_.size() + 1) &&
           record.cells.size() < numeric_.size();
  }

  /// The nearest header of words above the first whole line of numbers, if there is one.
  [[nodiscard]] TableStart below_a_header_of_words() const {
    std::size_t first = 0;
    while (first < records_.size() && !is_whole(records_[first])) ++first;
    while (first > 0 && !is_header(records_[first - 1])) --first;
    if (first == 0) return {};
    const std::size_t header = first - 1;
    if (header == 0) return {header, first};
    const Record& above = records_[header - 1];
    const bool has_units =
        is_header(above) && above.cells.size() >= records_[header].cells.size() &&
        std::count(above.kinds.begin(), above.kinds.end(), CellKind::missing) <= 1;
    return {has_units ? header - 1 : header, first};
  }

  void require_no_short_header(std::size_t first) const {
    if (first == 0 || head_.dialect.delimiter == ' ') return;
    const Record& above = records_[first - 1];
    if (above.words <= 1 || above.cells[0].starts_with('#')) return;
    throw OptionError(
        fmt::format("line {} has {} names, but line {} has {} cells", head_.line_of(first - 1),
                    above.cells.size(), head_.line_of(first), records_[first].cells.size()),
        {{"leave it out as a title", {{"header", "false"}}}});
  }

  /// The first column in which the record has a number and others have too.
  [[nodiscard]] std::size_t first_number_of(std::size_t record) const {
    std::size_t j = 0;
    while (j < numeric_.size() && !(numeric_[j] && records_[record].kind(j) == CellKind::number))
      ++j;
    return j;
  }

  /// The record's cells in the numeric columns from `first_column` on.
  [[nodiscard]] Numbers numbers_in(std::size_t record, std::size_t first_column) const {
    Numbers numbers;
    for (std::size_t j = first_column; j < numeric_.size(); ++j) {
      if (numeric_[j]) numbers.push_back(head_.number(record, j));
    }
    return numbers;
  }

  /// Whether in most columns the record lies more than `widths` times their range away from the
  /// records from `others` on. That takes three of them.
  [[nodiscard]] bool stands_apart(std::size_t record, std::size_t others, double widths) const {
    if (others + 3 > records_.size()) return false;
    Index balance = 0;
    for (std::size_t j = first_number_of(record); j < numeric_.size(); ++j) {
      const std::optional<double> own = head_.number(record, j);
      if (!numeric_[j] || !own) continue;
      double least = HUGE_VAL;
      double most = -HUGE_VAL;
      for (std::size_t i = others; i < records_.size(); ++i) {
        const std::optional<double> value = head_.number(i, j);
        least = std::min(least, value.value_or(least));
        most = std::max(most, value.value_or(most));
      }
      balance += std::max(least - *own, *own - most) > widths * (most - least) ? 1 : -1;
    }
    return balance > 0;
  }

  /// How many lines from `first` on look like an axis, such as wavelengths or years: each has at
  /// least `least_values` in order, and either lies far from the lines below or is long and unlike
  /// any of those in being in order.
  [[nodiscard]] std::size_t axis_lines(std::size_t first, std::size_t least_values) const {
    if (first >= records_.size()) return 0;
    const std::size_t column = first_number_of(first);
    std::size_t size = 0;
    const auto is_in_order = [&](std::size_t record) {
      Numbers numbers = numbers_in(record, column);
      numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());  // rounded alike
      size = numbers.size();
      return size >= least_values && is_monotonic(numbers);
    };
    std::size_t end = first;
    std::size_t shortest = SIZE_MAX;
    for (; end < records_.size() && end <= first + kMostAxisLines && is_in_order(end); ++end)
      shortest = std::min(shortest, size);
    if (end == first) return 0;
    bool is_alone = shortest >= 8 && end <= first + kMostAxisLines && end < records_.size();
    for (std::size_t i = end; is_alone && i < records_.size(); ++i) is_alone = !is_in_order(i);
    if (is_alone) return end - first;
    for (end = std::min(end, first + kMostAxisLines); end > first; --end) {
      bool all = true;
      for (std::size_t i = first; all && i < end; ++i) all = stands_apart(i, end, 3);
      if (all) break;
    }
    return end - first;
  }

  /// `header` is the line that the axis lines follow, if any.
  [[noreturn]] void refuse_axis(std::optional<std::size_t> header, std::size_t first,
                                std::size_t count) const {
    const Index top = head_.line_of(first);
    const Index bottom = head_.line_of(first + count - 1);
    const std::string them = count > 1 ? "them" : "it";
    throw OptionError(
        fmt::format(
            "{} may hold an axis, such as wavelengths, or {}",
            count > 1 ? fmt::format("lines {} to {}", top, bottom) : fmt::format("line {}", top),
            count > 1 ? "samples" : "a sample"),
        {{"leave " + them + " out", {{"skip_rows", std::to_string(bottom)}, {"header", "false"}}},
         {"read " + them + " as data",
          {{"skip_rows", std::to_string(head_.line_of(header.value_or(first)) - 1)},
           {"header", header ? "true" : "false"}}}});
  }

  void require_no_axis(const TableStart& start) const {
    if (const std::size_t count = axis_lines(start.first_sample, 5); count > 0)
      refuse_axis(start.header, start.first_sample, count);
  }

  /// What the model's own table says about this line, if anything.
  [[nodiscard]] std::optional<bool> header_by_model(const Record& record) const {
    const Schema& model = wanted_.schema;
    if (model.samples == Axis::rows && names_all(record, model.feature_names)) return true;
    if (model.table && (!model.table->header || model.samples == Axis::columns))
      return model.table->header;
    return std::nullopt;
  }

  /// pandas names columns 0, 1, 2. Years and wavelengths are in order too, but so may a sample be.
  [[nodiscard]] bool is_a_header_of_numbers(std::size_t first) const {
    const Record& record = records_[first];
    const std::optional<bool> by_model = header_by_model(record);
    if (first + 1 == records_.size()) return false;
    if (by_model == true && wanted_.schema.samples == Axis::rows) return true;
    const auto names_the_labels = [&](std::string_view cell) {
      return kind_of_cell(cell) == CellKind::text && cell_text(cell) == options_.label_column;
    };
    if (std::ranges::any_of(record.cells, names_the_labels)) return true;
    const std::size_t column = first_number_of(first);
    const Numbers numbers = numbers_in(first, column);
    const Numbers below = numbers_in(first + 1, column);
    const std::size_t size = numbers.size();
    const bool ordered = is_monotonic(numbers);
    const bool even = ascends_evenly(numbers);
    const bool counts = counts_from(0, numbers);
    const bool has_word = in_numeric_columns(record, CellKind::text) > 0;
    if (counts && (record.cell(0).empty() || has_word)) return true;
    if (has_word && ((even && size >= 3) || (ordered && size >= 5))) return true;
    if (by_model == false) return false;
    if (counts && !ascends_evenly(below) &&
        (size >= 5 || (size >= 3 && stands_apart(first, first + 1, 1))))
      return true;

    const std::size_t axes = axis_lines(first, even && numbers[1] == *numbers[0] + 1 ? 2 : 3);
    if (axes > 1) refuse_axis(std::nullopt, first, axes);
    const std::set<std::string> corners = {"",       "id",         "label",     "name",
                                           "sample", "wavelength", "wavenumber"};
    const bool even_alone =
        even && !ascends_evenly(below) && (size >= 5 || (size > 2 && *numbers[0] >= 1000));
    const bool ordered_alone = ordered && size >= 8 && !is_monotonic(below);
    const bool has_corner = ordered && !numeric_[0] && !records_[first + 1].cell(0).empty() &&
                            corners.contains(lower_case(record.cell(0)));
    if (by_model == true && has_word) return true;
    if (axes == 0 && !counts && !even_alone && !ordered_alone && !has_corner) return false;
    if (by_model == true) return true;
    throw OptionError(
        fmt::format("line {} may be a header of numbers or a sample", head_.line_of(first)),
        {{"read it as the header", {{"header", "true"}}},
         {"read it as a sample", {{"header", "false"}}}});
  }

  const TableHead& head_;
  const std::vector<Record>& records_;
  const std::vector<bool>& numeric_;
  Index numeric_columns_;
  const Wanted& wanted_;
  const LoadOptions& options_;
};

}  // namespace

TableStart find_start(const TableHead& head, const Wanted& wanted) {
  return StartFinder(head, wanted).find();
}

}  // namespace gpupca::io::detail
