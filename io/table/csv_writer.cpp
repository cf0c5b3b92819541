#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "gpupca/io/tables.hpp"
#include "io/base/files.hpp"
#include "io/table/csv.hpp"

namespace gpupca::io {
namespace {

constexpr std::size_t kWriteBytes = 1 << 20;
/// Without it, Excel takes UTF-8 for its local code page.
constexpr const char* kByteOrderMark = "\ufeff";

/// Whether a spreadsheet would run the text as a formula, or respell it as a number or a date.
bool needs_text_mark(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return false;
  if (std::string_view("=+-@'").find(text[first]) != std::string_view::npos || text[0] == '\t' ||
      text[0] == '\r')
    return true;
  const auto only = [&](const char* characters) {
    return text.find_first_not_of(characters) == std::string_view::npos;
  };
  if (only("0123456789")) return text.size() > 11 || (text.size() > 1 && text[0] == '0');
  return only("0123456789 .,/:%$()-+eE") &&
         text.find_first_of("0123456789") < text.find_first_of("eE");
}

void append_text(std::string& out, std::string_view text) {
  out += needs_text_mark(text) ? "\"'" : "\"";
  for (const char c : valid_utf8(text)) out.append(c == '"' ? 2 : 1, c);
  out += "\",";
}

/// The fewest digits that read back as the same number.
template <class T>
void append_number(std::string& out, T value) {
  std::array<char, 32> digits;
  out.append(digits.data(),
             std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr) += ',';
}

bool all_ascii(const std::vector<std::string>& texts) {
  return std::all_of(texts.begin(), texts.end(), [](const std::string& text) {
    return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 128; });
  });
}

}  // namespace

void detail::save_csv(const std::filesystem::path& path, const Data& data, bool numbered,
                      const Context& context) {
  const MatrixView view = data.view;
  const std::vector<std::string>& features = data.schema.feature_names;
  if (!numbered && view.cols == 0 && data.names.empty())
    throw InputError("there is no column to write");
  std::string out =
      all_ascii(data.names) && all_ascii(data.labels) && all_ascii(features) ? "" : kByteOrderMark;
  if (numbered) out += "row,";
  if (!data.names.empty()) out += "sample_name,";
  if (!data.labels.empty()) out += "sample_label,";
  for (Index j = 0; j < view.cols; ++j)
    append_text(out, features.empty() ? fmt::format("x{}", j + 1) : features[j]);
  out.back() = '\n';

  NewFile file(path);
  for_each_chunk(context, data.rows(), [&](MatrixView chunk, Index first) {
    for (Index i = 0; i < chunk.rows; ++i) {
      if (numbered) append_number(out, first + i);
      if (!data.names.empty()) append_text(out, data.names[first + i]);
      if (!data.labels.empty()) append_text(out, data.labels[first + i]);
      with_element_type(view.type, [&]<class T>(T) {
        for (Index j = 0; j < view.cols; ++j) append_number(out, +*chunk.at<T>(i, j));
      });
      out.back() = '\n';
      if (out.size() < kWriteBytes) continue;
      file.write(out);
      out.clear();
    }
  });
  file.write(out);
  file.commit();
}

void save_table(const std::filesystem::path& path, const ResultTable& table) {
  if (table.empty()) throw InputError("there is no column to write");
  const auto is_ascii = [](const ResultColumn& column) {
    return all_ascii(column.texts) && all_ascii({column.name});
  };
  std::string out = std::ranges::all_of(table, is_ascii) ? "" : kByteOrderMark;
  for (const ResultColumn& column : table) append_text(out, column.name);
  out.back() = '\n';
  for (Index row = 0; row < table[0].size(); ++row) {
    for (const ResultColumn& column : table) {
      if (!column.texts.empty()) {
        append_text(out, column.texts.at(row));
      } else if (column.style == ResultColumn::Style::integer) {
        out += column.shown(row) + ',';
      } else {
        append_number(out, column.numbers.at(row));
      }
    }
    out.back() = '\n';
  }
  write_file(path, out);
}

}  // namespace gpupca::io
