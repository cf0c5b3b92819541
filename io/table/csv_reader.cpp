#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "io/array/integer_rounding.hpp"
#include "io/base/bytes.hpp"
#include "io/base/parallel.hpp"
#include "io/base/text_file.hpp"
#include "io/table/csv.hpp"
#include "io/table/csv_layout.hpp"

namespace gpupca::io::detail {
namespace {

constexpr Index kBytesPerTask = 1 << 18;
constexpr Index kTasksPerBatch = 128;

/// Reads digits, and returns where they end; null if there are none.
const char* read_integer(const char* first, const char* end, double& value) {
  std::int64_t whole = 0;
  const char* next = first;
  for (end = std::min(end, first + 15); next < end && *next >= '0' && *next <= '9'; ++next) {
    whole = 10 * whole + (*next - '0');
  }
  value = static_cast<double>(whole);
  return next == first ? nullptr : next;
}

const char* read_real(const char* first, const char* end, char decimal, double& value) {
  if (first == end || *first < '0' || *first > '9') return nullptr;
  const fast_float::parse_options spelling(fast_float::chars_format::general, decimal);
  const auto [next, error] = fast_float::from_chars_advanced(first, end, value, spelling);
  return error == std::errc() && value < HUGE_VAL ? next : nullptr;
}

/// Takes a cell that is a plain number and nothing else: nearly all cells are.
bool take_plain_number(std::string_view& rest, const Dialect& dialect, bool likely_integer,
                       double& value) {
  if (rest.empty()) return false;
  // Without a branch, which would be mispredicted half the time.
  const std::uint64_t negative = rest[0] == '-' ? 1 : 0;
  const char* const first = rest.data() + negative;
  const char* const end = rest.data() + rest.size();
  const auto ends_cell = [&](const char* next) {
    return next != nullptr &&
           (next == end || *next == dialect.delimiter || (*next == '\r' && next + 1 == end));
  };
  double size = 0;
  const char* next = likely_integer ? read_integer(first, end, size) : nullptr;
  if (!ends_cell(next)) {
    // With commas between the cells, 1,5 is two of them.
    next = dialect.decimal == dialect.delimiter ? nullptr
                                                : read_real(first, end, dialect.decimal, size);
    if (!ends_cell(next)) return false;
  }
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | negative << 63U);
  rest = {next == end ? end : next + 1, end};
  return true;
}

/// Takes up to `count` such cells, and returns how many. A loop of its own stays in registers.
[[gnu::noinline, gnu::flatten]] std::size_t take_plain_numbers(std::string_view& cells,
                                                               Dialect dialect, const char* whole,
                                                               std::size_t count, double* values) {
  std::string_view rest = cells;
  std::size_t taken = 0;
  while (taken < count && take_plain_number(rest, dialect, whole[taken] != 0, values[taken]))
    ++taken;
  cells = rest;
  return taken;
}

/// The records that start in a stretch of text.
struct Stretch {
  std::size_t start = 0;
  std::size_t end = 0;
  std::vector<std::string_view> records = {};
  bool has_only_samples = true;  // noted while the records are in the cache
};

bool is_blank(std::string_view record, char delimiter) {
  return std::all_of(record.begin(), record.end(), [&](char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '"' || c == '\x1a' || c == delimiter;
  });
}

/// Each stretch is split on the guess that a line's start is a record's. Where a quoted cell
/// reaches into one from before, it is split again.
std::vector<Stretch> split_records(std::string_view text, const Dialect& dialect,
                                   const ContextOptions& context) {
  constexpr std::size_t kStretchBytes = 1 << 22;
  const auto split = [&](Index index, std::size_t start) {
    Stretch stretch{start, start};
    for (std::string_view rest = text.substr(start);
         !rest.empty() && stretch.end <= (index + 1) * kStretchBytes;) {
      const std::string_view record = stretch.records.emplace_back(take_record(rest, dialect));
      if (record.starts_with('#') || is_blank(record, dialect.delimiter))
        stretch.has_only_samples = false;
      stretch.end = text.size() - rest.size();
    }
    return stretch;
  };
  std::vector<Stretch> stretches(text.size() / kStretchBytes + 1);
  for_each_index(context, "finding lines", std::ssize(stretches), kTasksPerBatch, [&](Index i) {
    const std::size_t newline =
        std::min(text.find(dialect.newline, i * kStretchBytes), text.size() - 1);
    stretches[i] = split(i, i == 0 ? 0 : newline + 1);
  });
  for (Index i = 1; i < std::ssize(stretches); ++i) {
    if (stretches[i].start != stretches[i - 1].end) stretches[i] = split(i, stretches[i - 1].end);
  }
  return stretches;
}

class TableReader {
  using Role = CsvLayout::Role;

 public:
  TableReader(std::string_view text, const Wanted& wanted)
      : wanted_(wanted),
        layout_(find_layout(text, wanted)),
        dialect_(layout_.dialect),
        runs_(layout_.roles.size() + 1) {
    for (std::size_t j = layout_.roles.size(); j-- > 0;)
      runs_[j] = layout_.roles[j] == Role::feature ? runs_[j + 1] + 1 : 0;
  }

  Data read() {
    const std::vector<std::string_view> records = sample_records();
    const Index rows = std::ssize(records);
    const Index features = columns_with(Role::feature);
    if (features == 0) throw FileError("it has no column of numbers");
    // Each feature takes a delimiter at least, which bounds the matrix by the file's size.
    for (const std::string_view record : records) {
      if (std::ssize(record) < features)
        read_record(record, std::vector<double>(features).data(), nullptr, nullptr);
    }
    Matrix matrix = new_matrix(ElementType::float64, rows, features);
    std::vector<std::string> names(columns_with(Role::name) * rows);
    std::vector<std::string> labels(columns_with(Role::label) * rows);
    const Index step = 1 + kBytesPerTask * rows / std::ssize(layout_.file);
    for_each_index(
        wanted_.context, "reading", divide_up(rows, step), kTasksPerBatch, [&](Index task) {
          for (Index i = task * step; i < std::min(rows, (task + 1) * step); ++i) {
            read_record(records[i], matrix.mutable_view().at<double>(i),
                        names.empty() ? nullptr : &names[i], labels.empty() ? nullptr : &labels[i]);
          }
        });

    Data data = data_of(std::move(matrix));
    data.names = std::move(names);
    data.labels = std::move(labels);
    if (wanted_.features == 0) require_negligible_rounding(records, data.view);
    require_no_total(layout_, records, data);
    data.notes = std::move(layout_.notes);
    data.schema.table = std::move(layout_.format);
    for (std::size_t j = 0; j < layout_.header.size(); ++j) {
      if (layout_.roles[j] == Role::feature) data.schema.feature_names.push_back(layout_.header[j]);
    }
    return data;
  }

 private:
  [[nodiscard]] Index columns_with(Role role) const {
    return std::count(layout_.roles.begin(), layout_.roles.end(), role);
  }

  /// Without blank lines, comments, and remarks that a blank line parts from the table's end.
  std::vector<std::string_view> sample_records() {
    std::vector<std::string_view> records;
    std::size_t before_blank = 0;
    Index remarks = 0;
    std::vector<std::size_t> empty_lines;  // how many samples precede each
    for (const Stretch& stretch : split_records(layout_.body, dialect_, wanted_.context)) {
      if (stretch.has_only_samples) {
        records.insert(records.end(), stretch.records.begin(), stretch.records.end());
        continue;
      }
      for (const std::string_view record : stretch.records) {
        if (is_blank(record, dialect_.delimiter)) {
          empty_lines.push_back(records.size());
          if (before_blank == 0 || before_blank == records.size() || !is_remark(records.back()))
            before_blank = records.size();
        } else if (record.starts_with('#') && is_remark(record)) {
          ++remarks;
        } else {
          records.push_back(record);
        }
      }
    }
    for (; before_blank > 0 && records.size() > before_blank && is_remark(records.back());
         ++remarks)
      records.pop_back();
    const Index between = std::ranges::count_if(
        empty_lines, [&](std::size_t above) { return above < records.size(); });
    if (between > 0 && wanted_.options.missing != Missing::error)
      layout_.notes.push_back(fmt::format(
          "{} empty line(s) are left out; write NA in a sample that has no value", between));
    if (remarks > 0)
      layout_.notes.push_back(fmt::format("{} line(s) of remarks are left out", remarks));
    return records;
  }

  [[nodiscard]] bool is_remark(std::string_view record) const {
    const std::vector<std::string_view> cells = cells_of(record, dialect_.delimiter);
    if (cells.empty() || kind_of_cell(cells[0]) != CellKind::text) return false;
    if (record.starts_with('#') && layout_.roles[0] == Role::feature) return true;
    return std::none_of(cells.begin(), cells.end(), [](std::string_view cell) {
      return kind_of_cell(cell) == CellKind::number;
    });
  }

  void read_record(std::string_view record, double* row, std::string* name,
                   std::string* label) const {
    std::string_view rest = record;
    for (std::size_t j = 0; j < layout_.roles.size(); ++j) {
      const std::size_t taken =
          take_plain_numbers(rest, dialect_, &layout_.integers[j], runs_[j], row);
      row += taken;
      j += taken;
      if (j == layout_.roles.size()) break;
      const Role role = layout_.roles[j];
      const std::string_view cell = take_cell(rest, dialect_.delimiter);
      if (role == Role::feature) {
        const std::optional<double> number = parse_number(cell, dialect_.decimal);
        if (!number) require_allowed_gap(record, j, cell);
        *row++ = number.value_or(NAN);
      } else if (role == Role::blank && !cell.empty()) {
        throw FileError(fmt::format("{} has {} in {}, which is empty above",
                                    layout_.line_text(record), excerpt(cell),
                                    layout_.column_text(j)));
      } else if (std::string* text = role == Role::name    ? name
                                     : role == Role::label ? label
                                                           : nullptr) {
        *text = cell_text(cell);
      }
    }
    if (!rest.empty() && !cells_of(rest, dialect_.delimiter).empty()) refuse_width(record);
  }

  /// Reads the integers again, exactly, if float64 may have rounded one.
  void require_negligible_rounding(const std::vector<std::string_view>& records,
                                   MatrixView values) const {
    if (std::none_of(values.at<double>(), values.at<double>(values.rows), may_be_rounded)) return;
    const bool by_rows = layout_.samples_are_columns;
    std::vector<IntegerRounding> features(by_rows ? records.size() : layout_.roles.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      std::string_view rest = records[i];
      for (std::size_t j = 0; j < layout_.roles.size(); ++j) {
        const std::string_view cell = take_cell(rest, dialect_.delimiter);
        std::int64_t exact = 0;
        const auto [end, error] = std::from_chars(cell.begin(), cell.end(), exact);
        if (layout_.roles[j] == Role::feature && error == std::errc() && end == cell.end())
          features[by_rows ? i : j].add(exact);
      }
    }
    for (std::size_t j = 0; j < features.size(); ++j)
      features[j].require_negligible(by_rows ? fmt::format("feature {}", j + 1)
                                             : layout_.column_text(j));
  }

  [[noreturn]] void refuse_width(std::string_view record) const {
    throw FileError(fmt::format(
        "{} has {} cell(s), but the table has {} columns: {}", layout_.line_text(record),
        cells_of(record, dialect_.delimiter).size(), layout_.roles.size(), excerpt(record)));
  }

  /// For a feature's cell that is no number.
  void require_allowed_gap(std::string_view record, std::size_t column,
                           std::string_view cell) const {
    if (dialect_.delimiter == ' ' ? cell.empty()
                                  : std::count(record.begin(), record.end(), dialect_.delimiter) <
                                        static_cast<Index>(column)) {
      refuse_width(record);
    }
    const CellKind kind = kind_of_cell(cell);
    if (kind == CellKind::missing && wanted_.options.missing != Missing::error) return;
    const std::string cause =
        cell.empty()                ? "the cell is empty"
        : kind == CellKind::missing ? excerpt(cell) + " is a missing value"
        : kind == CellKind::number
            ? fmt::format("{} does not have '{}' as its decimal mark, as the numbers above do",
                          excerpt(cell), dialect_.decimal)
            : excerpt(cell) + " is not a finite number";
    const bool may_be_header = record.data() == layout_.body.data() && layout_.header.empty() &&
                               (kind == CellKind::text || (column == 0 && cell.empty()));
    std::vector<Remedy> remedies;
    const auto offer = [&](const char* purpose, const char* field, const std::string& value) {
      remedies.emplace_back().purpose = purpose;
      remedies.back().settings.push_back({field, value});
    };
    if (may_be_header) offer("read the line as the header", "header", "true");
    if (kind == CellKind::missing) {
      offer("estimate missing values", "missing", "impute");
      offer("leave out the samples that have any", "missing", "drop");
    }
    if (!may_be_header)
      offer("leave the column out", "ignored_columns", layout_.column_option(column));
    throw OptionError(
        fmt::format("{}, {}: {}", layout_.line_text(record), layout_.column_text(column), cause),
        remedies);
  }

  const Wanted& wanted_;
  CsvLayout layout_;
  Dialect dialect_;
  std::vector<std::size_t> runs_;  // the features side by side from each column on
};

}  // namespace

Data parse_csv(std::string_view file, const Wanted& wanted) {
  const std::optional<TableFormat>& model = wanted.schema.table;
  const auto [text, encoding] =
      decode_text(file, wanted.options.encoding, model ? model->encoding : "");
  Data data = TableReader(text.view, wanted).read();
  data.schema.table->encoding = encoding;
  if (!encoding.empty()) data.notes.push_back("the text is read as " + encoding);
  return data;
}

}  // namespace gpupca::io::detail
