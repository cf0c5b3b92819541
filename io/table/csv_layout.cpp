// Puts a table's layout together: the lines to skip, the dialect, the header and the roles. Where
// the options say nothing and the file leaves a choice, it is read as the model's table was.

#include "io/table/csv_layout.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <set>

#include "io/base/bytes.hpp"

namespace gpupca::io::detail {
namespace {

TableFormat::Lines lines_of(Index count, std::string_view text) {
  return {count, static_cast<std::uint32_t>(crc32_z(0, unsigned_bytes(text), text.size()))};
}

/// The first `count` lines, each with its newline.
std::string_view first_lines(std::string_view text, char newline, Index count) {
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count)
    end = std::min(text.find(newline, end), text.size() - 1) + 1;
  return text.substr(0, end);
}

/// The last `count` lines above any empty ones, and those.
std::string_view last_lines(std::string_view text, char newline, Index count) {
  if (count == 0) return text.substr(text.size());
  std::size_t start = text.find_last_not_of(" \t\r\n") + 1;
  for (; count > 0 && start > 0; --count)
    start = start < 2 ? 0 : text.rfind(newline, start - 2) + 1;
  return text.substr(start);
}

class LayoutFinder {
 public:
  LayoutFinder(std::string_view file, const Wanted& wanted)
      : wanted_(wanted), options_(wanted_.options), model_(wanted_.schema.table), table_(file) {
    layout_.file = file;
  }

  CsvLayout find() && {
    require_valid_options();
    layout_.dialect.newline = find_newline(table_);
    skip_lines();
    choose_delimiter();
    const TableHead head(layout_.file, table_, layout_.dialect);
    const auto [header, first] = find_start(head, wanted_);
    if (first == head.records.size()) throw FileError("it has a header, but no samples");
    layout_.body = table_.substr(head.records[first].text.data() - table_.data());
    layout_.format.header = header && options_.header != false;
    if (layout_.format.header) take_header(head, *header, first);
    if (!header) require_models_lines_skipped(head.line_of(first) - 1);
    if (const std::size_t others = first - (layout_.format.header ? 1 : 0); others > 0)
      layout_.notes.push_back(
          fmt::format("{} other line(s) above the samples are left out", others));
    layout_.samples_are_columns = samples_are_columns(header ? &head.records[*header] : nullptr);
    assign_roles(head, first, wanted_, layout_);
    choose_decimal(head, first);
    return std::move(layout_);
  }

 private:
  void require_valid_options() const {
    if (options_.skip_rows.value_or(0) < 0 || options_.skip_footer.value_or(0) < 0)
      throw InputError("the number of lines to skip cannot be negative");
    const char delimiter = options_.delimiter.value_or(',');
    if (std::string_view("0123456789.+-eE\"\r\n").find(delimiter) != std::string_view::npos ||
        static_cast<unsigned char>(delimiter) >= 0x80)
      throw InputError("the delimiter must be ASCII, and no quote, newline or part of a number");
  }

  /// The model's lines are skipped where they are the same again, or stand above its header.
  void skip_lines() {
    const char newline = layout_.dialect.newline;
    if (!options_.skip_rows && model_ && model_->above) {
      const std::string_view top = first_lines(table_, newline, model_->above->count);
      std::string_view rest = table_.substr(top.size());
      const Record next(take_record(rest, {newline, model_->delimiter}), model_->delimiter);
      const bool is_same = lines_of(0, top).checksum == model_->above->checksum;
      const bool is_header = names_all(next, wanted_.schema.feature_names);
      if (is_same || is_header) options_.skip_rows = model_->above->count;
      if (is_header && !options_.header) options_.header = true;
    }
    if (!options_.skip_footer && model_ && model_->below &&
        lines_of(0, last_lines(table_, newline, model_->below->count)).checksum ==
            model_->below->checksum) {
      options_.skip_footer = model_->below->count;
    }
    if (const std::optional<Index> count = options_.skip_rows) {
      const std::string_view top = first_lines(table_, newline, *count);
      layout_.format.above = lines_of(*count, top);
      table_.remove_prefix(top.size());
      if (*count > 0)
        layout_.notes.push_back(fmt::format("the first {} line(s) are skipped", *count));
    }
    if (const std::optional<Index> count = options_.skip_footer) {
      const std::string_view bottom = last_lines(table_, newline, *count);
      layout_.format.below = lines_of(*count, bottom);
      table_.remove_suffix(bottom.size());
      if (*count > 0)
        layout_.notes.push_back(fmt::format("the last {} line(s) are skipped", *count));
    }
    if (table_.empty() && !layout_.file.empty()) throw FileError("no line is left after skipping");
  }

  /// Without a header, nothing shows whether other lines than the model's are samples.
  void require_models_lines_skipped(Index lines_left_out) const {
    if (options_.skip_rows || !model_ || !model_->above || lines_left_out >= model_->above->count)
      return;
    const std::string count = std::to_string(model_->above->count);
    throw OptionError(
        fmt::format("the first {} line(s) of the model's table were skipped, but this table starts "
                    "with other ones",
                    count),
        {{"skip these too", {{"skip_rows", count}}}, {"read them", {{"skip_rows", "0"}}}});
  }

  void choose_delimiter() {
    Dialect& dialect = layout_.dialect;
    dialect.delimiter = options_.delimiter.value_or(model_ ? model_->delimiter : ',');
    const auto is_as_wide_as_the_models = [&] {
      const std::vector<std::string_view> records = first_records(table_, dialect);
      return !records.empty() && std::ssize(cells_of(records[records.size() / 2],
                                                     dialect.delimiter)) == model_->n_columns;
    };
    if (!options_.delimiter && !(model_ && is_as_wide_as_the_models()))
      dialect.delimiter = find_delimiter(table_, dialect.newline);
    layout_.format.delimiter = dialect.delimiter;
  }

  void take_header(const TableHead& head, std::size_t record, std::size_t first_sample) {
    std::vector<std::string>& header = layout_.header;
    const std::size_t width = head.numeric.size();
    for (const std::string_view cell : head.records[record].cells)
      header.push_back(cell_text(cell));
    if (header[0].starts_with('#') && (header[0].size() > 1 || header.size() > width))
      header[0].erase(0, header[0].find_first_not_of("# "));  // numpy.savetxt
    if (header[0].empty() && header.size() > width && layout_.dialect.delimiter == ' ')
      header.erase(header.begin());
    // R writes no cell above its row names, which are text or distinct integers.
    std::set<std::string_view> seen;
    const auto is_new_integer = [&](const Record& sample) {
      return sample.cell(0).find_first_not_of("0123456789") == std::string_view::npos &&
             seen.insert(sample.cell(0)).second;
    };
    if (header.size() + 1 == width &&
        (!head.numeric[0] || std::all_of(head.records.begin() + static_cast<Index>(first_sample),
                                         head.records.end(), is_new_integer)))
      header.insert(header.begin(), "");
    if (header.size() < width) {
      throw OptionError(
          fmt::format("line {} has {} names, but line {} has {} cells", head.line_of(record),
                      header.size(), head.line_of(first_sample), width),
          {{"leave it out as a title", {{"header", "false"}}}});
    }
    layout_.notes.push_back(fmt::format("line {} is the header", head.line_of(record)));
  }

  /// A table for a model of columns has a sample per row after all if its header names the
  /// features.
  [[nodiscard]] bool samples_are_columns(const Record* header) const {
    if (options_.samples) return options_.samples == Axis::columns;
    const std::vector<std::string>& names = wanted_.schema.feature_names;
    const bool names_features = header != nullptr && names_all(*header, names) &&
                                (names[0] != "0" || header->cell(0) == "sample_name");
    return wanted_.schema.samples == Axis::columns && !names_features;
  }

  /// Adds the record's features that are not plain integers to `numbers`.
  void collect_fractions(const Record& record, std::vector<std::string_view>& numbers) {
    for (std::size_t j = 0; j < std::min(record.cells.size(), layout_.roles.size()); ++j) {
      if (layout_.roles[j] != CsvLayout::Role::feature ||
          record.cells[j].find_first_not_of("-0123456789") == std::string_view::npos)
        continue;
      layout_.integers[j] = 0;
      numbers.push_back(record.cells[j]);
    }
  }

  void choose_decimal(const TableHead& head, std::size_t first) {
    Dialect& dialect = layout_.dialect;
    layout_.integers.assign(layout_.roles.size(), 1);
    std::vector<std::string_view> numbers;
    for (std::size_t i = first; i < head.records.size(); ++i)
      collect_fractions(head.records[i], numbers);
    if (numbers.empty() && dialect.delimiter != ',') {  // the first fraction may come much later
      const std::string_view body = layout_.body;
      const std::size_t mark = std::min(body.find(','), body.find('.'));
      const std::size_t line =
          mark < body.size() ? body.rfind(dialect.newline, mark) + 1 : body.size();
      for (const std::string_view record : first_records(body.substr(line), dialect))
        collect_fractions(Record(record, dialect.delimiter), numbers);
    }
    const bool is_models_dialect = model_ && model_->delimiter == dialect.delimiter;
    layout_.format.decimal =
        options_.decimal
            ? options_.decimal
            : find_decimal(layout_, numbers, is_models_dialect ? model_->decimal : std::nullopt);
    dialect.decimal = layout_.format.decimal.value_or('.');
    if (dialect.decimal == ',') layout_.notes.emplace_back("commas mark the decimals");
  }

  Wanted wanted_;
  LoadOptions& options_;  // the user's, and those that the model's table adds
  const std::optional<TableFormat>& model_;
  std::string_view table_;  // the file without the skipped lines
  CsvLayout layout_;
};

}  // namespace

std::string CsvLayout::line_text(std::string_view part) const {
  return fmt::format("line {}", line_number(file, dialect, part));
}

std::string CsvLayout::column_text(std::size_t column) const {
  const bool named = column < header.size() && !header[column].empty();
  return fmt::format("column {}{}", column + 1, named ? " (" + excerpt(header[column]) + ")" : "");
}

std::string CsvLayout::column_option(std::size_t column) const {
  const std::string number = std::to_string(column + 1);
  return (std::count(header.begin(), header.end(), number) > 0 ? "@" : "") + number;
}

CsvLayout find_layout(std::string_view file, const Wanted& wanted) {
  return LayoutFinder(file, wanted).find();
}

}  // namespace gpupca::io::detail
