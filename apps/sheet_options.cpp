#include "apps/sheet_options.hpp"

#include <fmt/format.h>

#include <CLI/StringTools.hpp>

#include "apps/option_values.hpp"

namespace gpupca::app {
namespace {

std::vector<Index> rows_with(const std::vector<std::string>& texts, std::string_view wanted) {
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(texts); ++row) {
    if (texts[row] == wanted) rows.push_back(row);
  }
  return rows;
}

/// A name, or else a row's number or a range of them, or else a label. None if it is none of these.
std::vector<Index> rows_called(const io::Data& data, const std::string& text) {
  constexpr std::string_view kLabelMark = "label:";
  std::vector<Index> rows = rows_with(data.names, text);
  if (!rows.empty()) return rows;
  const std::vector<Index> ends = parse_counts(text, '-');
  if (!ends.empty() && ends.size() <= 2 && ends.back() < data.view.rows) {
    for (Index row = ends.front(); row <= ends.back(); ++row) rows.push_back(row);
    return rows;
  }
  return io::in_natural_order(
      data,
      rows_with(data.labels, text.starts_with(kLabelMark) ? text.substr(kLabelMark.size()) : text));
}

}  // namespace

io::ImageShape image_shape_to_draw(const Arguments& arguments, const io::Schema& schema) {
  std::optional<io::ImageShape> image =
      arguments.load.image_shape ? arguments.load.image_shape : schema.image;
  if (!image) throw InputError("the image shape is not known; give --image-shape HxW");
  image->order = arguments.load.pixel_order.value_or(schema.image ? schema.image->order
                                                                  : schema.usual_pixel_order);
  return *image;
}

std::vector<Index> rows_to_draw(const Arguments& arguments, const io::Data& data, Index usual_count,
                                const std::vector<Index>& preferred) {
  std::vector<Index> chosen;
  for (const std::string& list : arguments.shown) {
    const bool is_one = !rows_called(data, list).empty();  // a name may hold a comma
    for (const std::string& text : is_one ? std::vector{list} : CLI::detail::split(list, ',')) {
      const std::vector<Index> rows = rows_called(data, text);
      if (rows.empty()) {
        throw InputError(
            fmt::format("--show: '{}' is no sample's name or label, and no row from 0 to {}", text,
                        data.view.rows - 1));
      }
      chosen.insert(chosen.end(), rows.begin(), rows.end());
    }
  }
  const Index count =
      arguments.pictures.value_or(chosen.empty() ? usual_count : std::ssize(chosen));
  if (chosen.empty() && preferred.empty())
    return io::in_natural_order(data, io::spread_rows(data.view.rows, count));
  if (chosen.empty()) chosen = io::in_natural_order(data, preferred);
  std::vector<Index> rows = io::spread_rows(std::ssize(chosen), count);
  for (Index& row : rows) row = chosen[row];
  return rows;
}

void write_sheet(const Steps& steps, io::Data data, const io::Schema& schema) {
  const Arguments& arguments = steps.arguments;
  data.schema.image = image_shape_to_draw(arguments, schema);
  steps.write_figure("output", arguments.output,
                     io::sample_figure(data, rows_to_draw(arguments, data, 32),
                                       arguments.sheet_columns.value_or(io::kSheetColumns)));
  steps.write_index(data);
}

}  // namespace gpupca::app
