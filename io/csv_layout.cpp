// Where a table's samples start, and what each column holds.

#include "io/csv_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "gpupca/error.hpp"
#include "io/bytes.hpp"

namespace gpupca::io {
namespace {

using Role = CsvLayout::Role;

struct Record {
  std::string_view text;
  std::vector<std::string_view> cells;
  std::vector<CellKind> kinds;

  [[nodiscard]] std::string_view cell(std::size_t j) const {
    return j < cells.size() ? cells[j] : "";
  }
  [[nodiscard]] CellKind kind(std::size_t j) const {
    return j < cells.size() ? kinds[j] : CellKind::missing;
  }
  [[nodiscard]] Index count(CellKind wanted) const {
    return std::count(kinds.begin(), kinds.end(), wanted);
  }
};

/// Whether there are two or more, all whole and rising by equal steps.
bool rises_evenly(const std::vector<std::optional<double>>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i] || *values[i] != std::floor(*values[i])) return false;
    if (i > 0 &&
        (*values[1] <= *values[0] || *values[i] - *values[i - 1] != *values[1] - *values[0]))
      return false;
  }
  return values.size() > 1;
}

/// Whether there are two or more, all rising or all falling.
bool is_in_order(const std::vector<std::optional<double>>& values) {
  const auto never = [&](auto relation) {
    return std::adjacent_find(values.begin(), values.end(), relation) == values.end();
  };
  return values.size() > 1 && std::count(values.begin(), values.end(), std::nullopt) == 0 &&
         (never(std::greater_equal<>()) || never(std::less_equal<>()));
}

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, const Wanted& wanted)
      : text_(text), wanted_(wanted), options_(wanted.options) {
    layout_.dialect = find_dialect(text);
    for (const std::string_view line : first_records(text, layout_.dialect)) {
      Record& record =
          records_.emplace_back(Record{line, cells_of(line, layout_.dialect.delimiter), {}});
      for (const std::string_view cell : record.cells) record.kinds.push_back(kind_of_cell(cell));
    }
  }

  CsvLayout find() && {
    find_numeric_columns();
    find_start();
    if (first_ == records_.size()) throw FileError("it has a header, but no samples");
    layout_.body = text_.substr(records_[first_].text.data() - text_.data());
    assign_roles();
    layout_.whole.assign(layout_.roles.size(), 1);
    std::vector<std::string_view> numbers;
    for (std::size_t i = first_; i < records_.size(); ++i) {
      for (std::size_t j = 0; j < std::min(records_[i].cells.size(), layout_.roles.size()); ++j) {
        const std::string_view cell = records_[i].cells[j];
        if (layout_.roles[j] != Role::feature ||
            cell.find_first_not_of("-0123456789") == std::string_view::npos)
          continue;
        layout_.whole[j] = 0;
        numbers.push_back(cell);
      }
    }
    Dialect& dialect = layout_.dialect;
    dialect.decimal = options_.decimal ? *options_.decimal : find_decimal(text_, dialect, numbers);
    if (dialect.decimal == ',') layout_.notes.emplace_back("commas mark the decimals");
    return std::move(layout_);
  }

 private:
  [[nodiscard]] std::string line(const Record& record) const {
    return line_text(text_, layout_.dialect, record.text);
  }

  /// By the commonest width among the records that have numbers.
  void find_numeric_columns() {
    std::map<std::size_t, Index> weights;
    for (const Record& record : records_)
      weights[record.cells.size()] += record.count(CellKind::number);
    const auto commonest = std::max_element(weights.begin(), weights.end(),
                                            [](auto a, auto b) { return a.second < b.second; });
    if (commonest == weights.end() || commonest->second == 0) {
      throw FileError("it is not a table of numbers, nor any other format that gpupca reads");
    }
    numeric_.resize(commonest->first);
    for (std::size_t j = 0; j < numeric_.size(); ++j) {
      Index balance = 0;
      for (const Record& record : records_) {
        if (record.cells.size() != numeric_.size() || record.count(CellKind::number) == 0) continue;
        balance += record.kind(j) == CellKind::number ? 2
                   : record.kind(j) == CellKind::text ? -2
                                                      : 0;
        balance -= record.kind(j) == CellKind::number ? 0 : 1;
      }
      numeric_[j] = balance > 0;
    }
  }

  [[nodiscard]] Index in_numeric_columns(const Record& record, CellKind kind) const {
    Index count = 0;
    for (std::size_t j = 0; j < numeric_.size(); ++j)
      count += numeric_[j] && record.kind(j) == kind ? 1 : 0;
    return count;
  }

  [[nodiscard]] Index numeric_columns() const {
    return std::count(numeric_.begin(), numeric_.end(), true);
  }

  /// Words above most of the numbers. R leaves out the name of the first column.
  [[nodiscard]] bool is_header(const Record& record) const {
    const Index words =
        in_numeric_columns(record, CellKind::text) + in_numeric_columns(record, CellKind::garbled);
    const bool shifted = record.cells.size() + 1 == numeric_.size() &&
                         record.count(CellKind::text) == std::ssize(record.cells) &&
                         record.cells.size() > 1;
    return shifted || (record.cells.size() >= numeric_.size() && 2 * words > numeric_columns());
  }

  [[nodiscard]] bool is_whole(const Record& record) const {
    return record.cells.size() >= numeric_.size() &&
           in_numeric_columns(record, CellKind::number) == numeric_columns();
  }

  /// A sample's name may start with # too.
  [[nodiscard]] bool is_comment(const Record& record) const {
    return record.cells[0].starts_with('#') && record.kind(0) == CellKind::text &&
           !is_whole(record);
  }

  /// Words, perhaps with a number such as a year, that are too few for a sample.
  [[nodiscard]] bool is_title(const Record& record) const {
    if (is_comment(record)) return true;
    const bool starts_with_words = record.kind(0) != CellKind::number &&
                                   (record.count(CellKind::text) > 0 || record.cells.size() == 1);
    return starts_with_words &&
           (record.count(CellKind::number) == 0 ||
            2 * record.cells.size() <= numeric_.size() + 1) &&
           record.cells.size() < numeric_.size();
  }

  /// Titles come first, then perhaps a header with a line of units, then the samples. A line that
  /// is none of these counts as a sample, so that the reader names what is wrong with it.
  void find_start() {
    auto first = std::find_if(records_.begin(), records_.end(),
                              [&](const Record& record) { return is_whole(record); });
    while (first != records_.begin() && !is_header(first[-1])) --first;
    auto header = first == records_.begin() ? records_.end() : first - 1;
    if (header != records_.end() && header != records_.begin() && is_header(header[-1]) &&
        header[-1].count(CellKind::missing) <= 1 &&
        header[-1].cells.size() >= header->cells.size()) {
      --header;
    }
    while (first != records_.end() &&
           (header == records_.end() ? is_title(*first) : is_comment(*first)))
      ++first;
    if (header == records_.end() && first != records_.end()) {
      if (options_.header ? *options_.header : is_numeric_header(first)) {
        header = first != records_.begin() && options_.header && is_whole(*first) &&
                         first[-1].cells.size() > 1
                     ? first - 1
                     : first++;
      } else if (!options_.header && first != records_.begin() &&
                 first[-1].count(CellKind::text) > 1 && !first[-1].cells[0].starts_with('#') &&
                 layout_.dialect.delimiter != ' ') {
        throw FileError(fmt::format(
            "{} has {} names, but {} has {} cells; if it is a title, say --no-header",
            line(first[-1]), first[-1].cells.size(), line(*first), first->cells.size()));
      }
    }
    first_ = first - records_.begin();
    Index skipped = static_cast<Index>(first_);
    if (header != records_.end() && options_.header != false) {
      take_header(*header);
      --skipped;
    }
    if (skipped > 0)
      layout_.notes.push_back(
          fmt::format("{} other line(s) above the samples are left out", skipped));
  }

  [[nodiscard]] std::vector<std::optional<double>> numbers_in(const Record& record) const {
    std::vector<std::optional<double>> numbers;
    for (std::size_t j = 0; j < numeric_.size(); ++j) {
      if (numeric_[j] && (j > 0 || !record.cell(0).empty()))
        numbers.push_back(
            parse_number(record.cell(j), layout_.dialect.delimiter == ';' ? ',' : '.'));
    }
    return numbers;
  }

  /// pandas names columns 0, 1, 2. Years and wavelengths are in order too, but so may a sample be.
  [[nodiscard]] bool is_numeric_header(std::vector<Record>::const_iterator record) const {
    const auto numbers = numbers_in(*record);
    if (record + 1 == records_.end() || !is_in_order(numbers)) return false;
    const auto below = numbers_in(record[1]);
    const bool even = rises_evenly(numbers);
    const bool counts = even && numbers[0] == 0 && numbers[1] == 1;
    if (counts && record->cell(0).empty()) return true;
    if (counts && numbers.size() >= 5 && !rises_evenly(below)) return true;

    const std::set<std::string> corners = {"",       "id",         "label",     "name",
                                           "sample", "wavelength", "wavenumber"};
    const bool fractions =
        std::any_of(below.begin(), below.end(), [](auto x) { return !x || *x != std::floor(*x); });
    const bool even_alone = even && !rises_evenly(below) &&
                            (numbers.size() >= 5 || (counts && fractions) ||
                             (numbers.size() > 2 && *numbers[0] >= 1000));
    const bool ordered_alone = numbers.size() >= 8 && !is_in_order(below);
    const bool has_corner =
        !numeric_[0] && !record[1].cell(0).empty() && corners.contains(lower_case(record->cell(0)));
    if (!even_alone && !ordered_alone && !has_corner) return false;
    throw FileError(fmt::format(
        "{} may be a header of numbers or a sample; say which with --header or --no-header",
        line(*record)));
  }

  void take_header(const Record& record) {
    std::vector<std::string>& header = layout_.header;
    for (const std::string_view cell : record.cells) header.push_back(cell_text(cell));
    if (header[0].starts_with('#'))
      header[0].erase(0, header[0].find_first_not_of("# "));  // numpy.savetxt
    if (header[0].empty() && header.size() > numeric_.size() && layout_.dialect.delimiter == ' ')
      header.erase(header.begin());
    if (header.size() + 1 == numeric_.size() && holds_row_names(0))
      header.insert(header.begin(), "");
    if (header.size() < numeric_.size() && first_ < records_.size()) {
      throw FileError(
          fmt::format("{} has {} names, but {} has {} cells; if it is a title, say --no-header",
                      line(record), header.size(), line(records_[first_]), numeric_.size()));
    }
    layout_.notes.push_back(fmt::format("{} is the header", line(record)));
  }

  /// Text, or whole numbers that all differ.
  [[nodiscard]] bool holds_row_names(std::size_t column) const {
    std::set<std::string_view> seen;
    return !numeric_[column] ||
           std::all_of(records_.begin() + static_cast<Index>(first_), records_.end(),
                       [&](const Record& record) {
                         const std::string_view cell = record.cell(column);
                         return cell.find_first_not_of("0123456789") == std::string_view::npos &&
                                seen.insert(cell).second;
                       });
  }

  [[nodiscard]] std::size_t column_named(const std::string& name) const {
    const auto& header = layout_.header;
    const auto found = std::find(header.begin(), header.end(), name);
    if (found != header.end()) return found - header.begin();
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (end == name.data() + name.size() && number >= 1 && number <= layout_.roles.size())
      return number - 1;
    throw FileError(fmt::format("it has no column {}", excerpt(name)));
  }

  /// A column with a fair share of numbers is a feature, so that its other cells are reported.
  [[nodiscard]] Role role_by_contents(std::size_t column) const {
    Index numbers = 0;
    Index words = 0;
    bool empty = true;
    std::set<std::string_view> different;
    for (std::size_t i = first_; i < records_.size(); ++i) {
      const Record& record = records_[i];
      if (record.cells.size() == 1 && record.kind(0) == CellKind::text) continue;  // a remark
      numbers += record.kind(column) == CellKind::number || record.kind(column) == CellKind::garbled
                     ? 1
                     : 0;
      words += record.kind(column) == CellKind::text ? 1 : 0;
      empty = empty && record.cell(column).empty();
      if (record.kind(column) == CellKind::text) different.insert(record.cell(column));
    }
    const bool unnamed = layout_.header.empty() || layout_.header[column].empty();
    if (empty && unnamed) return Role::blank;
    if (4 * numbers < words) return std::ssize(different) == words ? Role::name : Role::label;
    return column == 0 && unnamed && !layout_.header.empty() && holds_row_names(0) ? Role::name
                                                                                   : Role::feature;
  }

  /// Our own files say which columns are names and labels, and a model which are its features.
  [[nodiscard]] Role role_of(std::size_t column) const {
    if (layout_.header.empty()) return role_by_contents(column);
    const std::string& name = layout_.header[column];
    if (name == "sample_name") return Role::name;
    if (name == "sample_label") return Role::label;
    if (knows_features_ && !known_features_.contains(name)) {
      const Role role = role_by_contents(column);
      return role == Role::feature ? Role::ignored : role;
    }
    return knows_features_ ? Role::feature : role_by_contents(column);
  }

  void assign_roles() {
    std::vector<Role>& roles = layout_.roles;
    const std::vector<std::string>& expected = wanted_.schema.feature_names;
    const std::set<std::string_view> present(layout_.header.begin(), layout_.header.end());
    known_features_ = {expected.begin(), expected.end()};
    knows_features_ =
        !expected.empty() && std::includes(present.begin(), present.end(), known_features_.begin(),
                                           known_features_.end());
    for (std::size_t j = 0; j < std::max(numeric_.size(), layout_.header.size()); ++j)
      roles.push_back(role_of(j));
    for (const std::string& name : options_.ignored_columns)
      roles[column_named(name)] = Role::ignored;
    if (!options_.label_column.empty()) {
      std::replace(roles.begin(), roles.end(), Role::label, Role::ignored);
      roles[column_named(options_.label_column)] = Role::label;
    }
    for (const Role role : {Role::name, Role::label}) {
      const auto first = std::find(roles.begin(), roles.end(), role);
      if (first == roles.end()) continue;
      std::replace(first + 1, roles.end(), role, Role::ignored);
      layout_.notes.push_back(fmt::format("{} has the {}",
                                          layout_.column_text(first - roles.begin()),
                                          role == Role::name ? "names" : "labels"));
    }
    for (std::size_t j = 0; j < roles.size(); ++j) {
      if (roles[j] == Role::ignored || roles[j] == Role::blank)
        layout_.notes.push_back(layout_.column_text(j) + " is left out");
      const std::set<std::string> suspects = {"class", "id", "index", "label", "target"};
      if (roles[j] == Role::feature && !layout_.header.empty() &&
          suspects.contains(lower_case(layout_.header[j]))) {
        layout_.notes.push_back(layout_.column_text(j) +
                                " is a feature (else: --label-column, --ignore-column)");
      }
    }
  }

  std::string_view text_;
  const Wanted& wanted_;
  const LoadOptions& options_;
  std::vector<Record> records_;
  std::vector<bool> numeric_;  // for each column, whether most of it is numbers
  std::size_t first_ = 0;      // the record of the first sample
  std::set<std::string_view> known_features_;
  bool knows_features_ = false;
  CsvLayout layout_;
};

}  // namespace

std::string CsvLayout::column_text(std::size_t column) const {
  const bool named = column < header.size() && !header[column].empty();
  return fmt::format("column {}{}", column + 1, named ? " (" + excerpt(header[column]) + ")" : "");
}

CsvLayout find_layout(std::string_view text, const Wanted& wanted) {
  return LayoutFinder(text, wanted).find();
}

}  // namespace gpupca::io
