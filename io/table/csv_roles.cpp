// What each column of a table holds. Options decide first, then a model's own table, then the
// column's name and contents.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "io/base/bytes.hpp"
#include "io/table/csv_layout.hpp"

namespace gpupca::io::detail {
namespace {

using Role = CsvLayout::Role;
using Words = std::set<std::string>;

/// A column's name in lower case, split at punctuation and where a capital follows a small letter.
std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words(1);
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string letter = lower_case(name.substr(i, 1));
    const bool is_letter = is_small(letter[0]) || static_cast<unsigned char>(letter[0]) >= 0x80;
    const bool starts_word = i > 0 && is_small(name[i - 1]) && letter[0] != name[i];
    if (!words.back().empty() && (!is_letter || starts_word)) words.emplace_back();
    if (is_letter) words.back() += letter;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// Such as id, patient_id, PassengerId or Sample No., and pandas's "Unnamed: 0".
bool names_an_identifier(const std::string& name) {
  const std::vector<std::string> words = words_in(name);
  const Words owners = {"case", "patient", "row", "sample", "serial", "subject"};
  const Words numberings = {"no", "nr", "num", "number"};
  const Words alone = {"idx", "rowid", "rownames", "uid", "unnamed"};
  return !words.empty() &&
         (words.back() == "id" || (words.size() == 1 && alone.contains(words[0])) ||
          (words.size() == 2 && words[0] == "id") ||
          (words.size() == 2 && owners.contains(words[0]) && numberings.contains(words[1])));
}

bool names_a_numbering(const std::string& name) {
  return Words{"#",   "case", "index",   "no",  "no.",    "nr",
               "nr.", "obs",  "patient", "row", "sample", "subject"}
      .contains(lower_case(name));
}

bool names_a_label(const std::string& name) {
  return Words{"class", "label", "labels", "species", "target"}.contains(lower_case(name));
}

bool names_a_spectral_axis(const std::string& name) {
  const Words axes = {"nm", "wavelength", "wavelengths", "wavenumber", "wavenumbers"};
  const std::vector<std::string> words = words_in(name);
  return !words.empty() && axes.contains(words[0]);
}

class RoleFinder {
 public:
  RoleFinder(const TableHead& head, std::size_t first_sample, const Wanted& wanted,
             CsvLayout& layout)
      : head_(head),
        first_(first_sample),
        wanted_(wanted),
        layout_(layout),
        header_(layout.header),
        roles_(layout.roles),
        width_(std::max(head.numeric.size(), header_.size())),
        settled_(width_),
        kept_(width_) {}

  void assign() {
    for (std::size_t j = 0; j < width_; ++j) roles_.push_back(role_by_contents(j));
    const bool is_known = take_models_roles();
    take_options();
    if (!is_known && !(wanted_.features > 0 && !layout_.samples_are_columns && fits_the_model())) {
      find_index();
      for (std::size_t j = 0; j < width_; ++j) {
        if (is_open(j) && !name_of(j).empty()) judge_by_name(j);
      }
      judge_first_number_column();
    }
    finish();
  }

 private:
  [[nodiscard]] const std::string& name_of(std::size_t column) const {
    static const std::string none;
    return header_.empty() ? none : header_[column];
  }

  /// Whether the column is a feature only because it holds numbers.
  [[nodiscard]] bool is_open(std::size_t column) const {
    return roles_[column] == Role::feature && !settled_[column];
  }

  [[nodiscard]] Index feature_count() const {
    return std::count(roles_.begin(), roles_.end(), Role::feature);
  }

  void settle(std::size_t column, Role role) {
    roles_[column] = role;
    settled_[column] = true;
    kept_[column] = role == Role::feature;
  }

  [[nodiscard]] bool is_remark(std::size_t record) const {
    return head_.records[record].cells.size() == 1 && head_.records[record].words == 1;
  }

  /// The column's values in the head's samples. Cells that are not numbers are left out.
  [[nodiscard]] Numbers values_of(std::size_t column) const {
    Numbers values;
    for (std::size_t i = first_; i < head_.records.size(); ++i) {
      if (const std::optional<double> value = head_.number(i, column)) values.push_back(value);
    }
    return values;
  }

  [[nodiscard]] bool holds_integers(std::size_t column) const {
    const Numbers values = values_of(column);
    return std::all_of(values.begin(), values.end(), [](auto x) { return *x == std::floor(*x); });
  }

  /// A column with a fair share of numbers is a feature, so that its other cells are reported.
  [[nodiscard]] Role role_by_contents(std::size_t column) const {
    if (name_of(column) == "sample_name") return Role::name;
    if (name_of(column) == "sample_label") return Role::label;
    Index numbers = 0;
    Index words = 0;
    bool empty = true;
    std::set<std::string_view> different;
    for (std::size_t i = first_; i < head_.records.size(); ++i) {
      if (is_remark(i)) continue;
      const Record& record = head_.records[i];
      const CellKind kind = record.kind(column);
      numbers += kind == CellKind::number || kind == CellKind::garbled ? 1 : 0;
      words += kind == CellKind::text ? 1 : 0;
      empty = empty && record.cell(column).empty();
      if (kind == CellKind::text) different.insert(record.cell(column));
    }
    if (empty && name_of(column).empty()) return Role::blank;
    if (4 * numbers < words) return std::ssize(different) == words ? Role::name : Role::label;
    return Role::feature;
  }

  /// Returns whether the header has all of the model's features, which settles every column.
  bool take_models_roles() {
    const Schema& model = wanted_.schema;
    const std::vector<TableFormat::Column> others =
        model.table ? model.table->columns : std::vector<TableFormat::Column>();
    if (layout_.samples_are_columns) {  // another file has other samples, but the same axis
      for (const auto& [index, name, role] : others) {
        if (std::cmp_less(index, width_) && is_open(index) && is_monotonic(values_of(index)))
          settle(index, static_cast<Role>(role));
      }
      return false;
    }
    const std::set<std::string_view> present(header_.begin(), header_.end());
    const std::set<std::string_view> features(model.feature_names.begin(),
                                              model.feature_names.end());
    if (features.empty() ||
        !std::includes(present.begin(), present.end(), features.begin(), features.end()))
      return false;
    std::map<std::string_view, Role> known;
    for (const auto& [index, name, role] : others) known.emplace(name, static_cast<Role>(role));
    for (std::size_t j = 0; j < width_; ++j) {
      if (features.contains(header_[j]) && !header_[j].empty()) {
        roles_[j] = Role::feature;
      } else if (known.contains(header_[j]) && roles_[j] != Role::blank) {
        roles_[j] = known[header_[j]];
      } else if (roles_[j] == Role::feature && !features.contains(header_[j])) {
        const bool is_name = names_an_identifier(header_[j]) || header_[j].empty();
        roles_[j] = is_name ? Role::name : Role::ignored;
      }
    }
    return true;
  }

  /// Whether the columns of numbers are as many as the model's features, or are once the table has
  /// been given the roles of the model's own, which was as wide.
  bool fits_the_model() {
    if (feature_count() == wanted_.features && (header_.empty() || !header_[0].empty()))
      return true;
    const std::optional<TableFormat>& table = wanted_.schema.table;
    if (!table || std::cmp_not_equal(table->n_columns, width_) ||
        (!header_.empty() && !wanted_.schema.feature_names.empty()))
      return false;
    for (const auto& [index, name, role] : table->columns) {
      if (is_open(index)) settle(index, static_cast<Role>(role));
    }
    return true;
  }

  /// A name, a number from 1, or "@" and such a number.
  [[nodiscard]] std::size_t column_given_as(const std::string& option, const char* field) const {
    const std::string_view digits =
        std::string_view(option).substr(option.starts_with('@') ? 1 : 0);
    std::size_t number = 0;
    const bool is_number =
        std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end() && number >= 1 &&
        number <= width_;
    const std::size_t named = std::find(header_.begin(), header_.end(), option) - header_.begin();
    if (named == header_.size() || (is_number && option.starts_with('@'))) {
      if (is_number) return number - 1;
      throw FileError(fmt::format("it has no column {}", excerpt(option)));
    }
    if (!is_number || number - 1 == named) return named;
    throw OptionError(
        fmt::format("{} is both a column's name and another's number", excerpt(option)),
        {{"mean " + layout_.column_text(named), {{field, fmt::format("@{}", named + 1)}}},
         {"mean " + layout_.column_text(number - 1), {{field, fmt::format("@{}", number)}}}});
  }

  void take_options() {
    const LoadOptions& options = wanted_.options;
    for (const std::string& option : options.kept_columns)
      settle(column_given_as(option, "kept_columns"), Role::feature);
    for (const std::string& option : options.ignored_columns)
      settle(column_given_as(option, "ignored_columns"), Role::ignored);
    if (options.label_column.empty()) return;
    std::replace(roles_.begin(), roles_.end(), Role::label, Role::ignored);
    settle(column_given_as(options.label_column, "label_column"), Role::label);
  }

  [[noreturn]] void refuse(std::size_t column, std::string_view suspicion) const {
    const std::string option = layout_.column_option(column);
    throw OptionError(fmt::format("{} may be {} or data", layout_.column_text(column), suspicion),
                      {{"leave it out", {{"ignored_columns", option}}},
                       {"read it as data", {{"kept_columns", option}}}});
  }

  /// pandas and R write their index without a name, before the named columns.
  void find_index() {
    for (std::size_t j = 0; j < header_.size() && header_[j].empty(); ++j) {
      if (!is_open(j)) continue;
      if (!holds_integers(j) && !is_monotonic(values_of(j))) refuse(j, "an index");
      settle(j, Role::name);
    }
  }

  void judge_by_name(std::size_t column) {
    const std::string& name = header_[column];
    if (names_a_spectral_axis(name) && is_an_axis(column)) return take_spectral_axis(column);
    if (names_an_identifier(name) || names_a_numbering(name)) {
      if (!holds_integers(column)) return;
      const Numbers values = values_of(column);
      if (names_an_identifier(name) || counts_from(0, values) || counts_from(1, values))
        return settle(column, Role::name);
      // "index" may also be a measure, and "no" a count of votes.
      if (std::is_sorted(values.begin(), values.end()) ||
          std::set(values.begin(), values.end()).size() == values.size())
        refuse(column, "an identifier");
    } else if (names_a_label(name) && !layout_.samples_are_columns) {
      if (!holds_integers(column)) refuse(column, "a response");
      settle(column, Role::label);
    }
  }

  [[nodiscard]] bool is_an_axis(std::size_t column) const {
    const Numbers values = values_of(column);
    return values.size() >= 5 && is_monotonic(values);
  }

  /// It names the features, in place of an index unless the model's features are named by that.
  void take_spectral_axis(std::size_t column) {
    if (!layout_.samples_are_columns) {
      if (wanted_.options.samples || wanted_.features > 0) return;
      throw OptionError(fmt::format("{} is in order, as if each other column were a spectrum",
                                    layout_.column_text(column)),
                        {{"read each of those as a sample", {{"samples", "columns"}}},
                         {"read each line as a sample", {{"samples", "rows"}}}});
    }
    const std::vector<std::string>& expected = wanted_.schema.feature_names;
    for (std::size_t j = 0; j < column && header_[j].empty(); ++j) {
      if (roles_[j] == Role::name &&
          (expected.empty() || expected[0] != head_.records[first_].cell(j)))
        roles_[j] = Role::ignored;
    }
    settle(column, Role::name);
  }

  /// Before the data there often stand the rows' numbers or, beside samples in columns, an axis.
  void judge_first_number_column() const {
    std::size_t j = 0;
    const auto is_passed = [&] {
      const bool is_index = !header_.empty() && header_[j].empty() && roles_[j] != Role::feature;
      return roles_[j] == Role::blank || (layout_.samples_are_columns &&
                                          (is_index || !settled_[j]) && roles_[j] != Role::feature);
    };
    while (j < width_ && is_passed()) ++j;
    if (j == width_ || !is_open(j) || feature_count() < 2) return;
    const Numbers values = values_of(j);
    if (layout_.samples_are_columns && is_an_axis(j)) refuse(j, "an axis, such as time,");
    // A short column with a name is more likely a variable that happens to count.
    if (values.size() >= (name_of(j).empty() ? 4 : 10) &&
        (counts_from(0, values) || counts_from(1, values)))
      refuse(j, "the rows' numbers");
  }

  /// Keeps one column of names and one of labels, and records the roles.
  void finish() {
    for (const Role role : {Role::name, Role::label}) {
      const auto first = std::find(roles_.begin(), roles_.end(), role);
      if (first == roles_.end()) continue;
      std::replace(first + 1, roles_.end(), role, Role::ignored);
      layout_.notes.push_back(fmt::format("{} has the {}",
                                          layout_.column_text(first - roles_.begin()),
                                          role == Role::name ? "names" : "labels"));
    }
    layout_.format.n_columns = static_cast<Index>(width_);
    for (std::size_t j = 0; j < width_; ++j) {
      const Role role = roles_[j] == Role::blank ? Role::ignored : roles_[j];
      if (role == Role::ignored) layout_.notes.push_back(layout_.column_text(j) + " is left out");
      if (role != Role::feature || kept_[j]) {
        layout_.format.columns.push_back(
            {static_cast<Index>(j), name_of(j), static_cast<ColumnRole>(role)});
      }
    }
  }

  const TableHead& head_;
  std::size_t first_;
  const Wanted& wanted_;
  CsvLayout& layout_;
  const std::vector<std::string>& header_;
  std::vector<Role>& roles_;
  std::size_t width_;
  std::vector<bool> settled_;  // by an option, the model or the name
  std::vector<bool> kept_;     // settled as a feature
};

}  // namespace

void assign_roles(const TableHead& head, std::size_t first_sample, const Wanted& wanted,
                  CsvLayout& layout) {
  RoleFinder(head, first_sample, wanted, layout).assign();
}

}  // namespace gpupca::io::detail
