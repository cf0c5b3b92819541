#include "io/base/derived_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"
#include "io/base/bytes.hpp"

namespace gpupca::io {
namespace {

/// The column of each feature, if the samples were a table's lines.
std::vector<Index> table_columns(const Schema& schema) {
  if (!schema.table || schema.samples != Axis::rows) return {};
  std::vector<Index> columns = indices_below(schema.table->n_columns);
  for (const TableFormat::Column& other : schema.table->columns) {
    if (other.role != ColumnRole::feature) std::erase(columns, other.index);
  }
  return columns;
}

}  // namespace

Data in_memory(Data data, const Context& context) {
  if (!data.stream) return data;
  const MatrixView shape = data.view;
  const double bytes =
      to_double(shape.rows) * to_double(shape.cols) * to_double(size_of(shape.type));
  if (bytes > to_double(context.memory_limit())) {
    throw MemoryError(fmt::format("this needs all {} of the data in memory, but the limit is {}",
                                  bytes_text(bytes), bytes_text(to_double(context.memory_limit()))),
                      static_cast<Index>(bytes));
  }
  struct Owner {
    Matrix buffer;
    RowSource stream;
  };
  const auto owner =
      std::make_shared<Owner>(Owner{Matrix(shape.type, shape.rows, shape.cols), *data.stream});
  data.view = shape.rows > 0 ? owner->stream.read(0, owner->buffer.mutable_view()) : owner->buffer;
  data.owner = owner;
  data.stream.reset();
  data.sparse.reset();
  return data;
}

Data without_incomplete_rows(Data data, const Context& context) {
  if (data.sparse) return data;
  const std::vector<Index> rows = complete_rows(context, data.rows());
  for (Index i = std::ssize(data.names); i < data.view.rows; ++i)
    data.names.push_back(std::to_string(i));
  if (std::ssize(rows) == data.view.rows) return data;
  for (std::vector<std::string>* texts : {&data.names, &data.labels}) {
    if (texts->empty()) continue;
    for (std::size_t i = 0; i < rows.size(); ++i) std::swap((*texts)[i], (*texts)[rows[i]]);
    texts->resize(rows.size());
  }
  const bool streams = data.stream.has_value();
  const std::shared_ptr<const void> owner = data.owner;  // of the rows that are selected from
  data.stream = selected_rows(context, data.rows(), rows);
  data.view = data_of(*data.stream).view;
  return streams ? data : in_memory(std::move(data), context);
}

std::optional<Index> find_feature(const Data& data, const std::string& column) {
  const std::vector<std::string>& names = data.schema.feature_names;
  if (std::ranges::count(names, column) == 1)
    return std::ranges::find(names, column) - names.begin();
  const std::vector<Index> columns = table_columns(data.schema);
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const std::string number = std::to_string(columns[j] + 1);
    if (column == number || column == "@" + number) return j;
  }
  return std::nullopt;
}

std::vector<double> take_feature(Data& data, Index feature, const Context& context) {
  if (feature < 0 || feature >= data.view.cols)
    throw InputError(fmt::format("the data has no feature {}", feature));
  std::vector<double> values;
  for_each_chunk(context, data.rows(), [&](MatrixView chunk, Index /*first*/) {
    for (Index i = 0; i < chunk.rows; ++i) values.push_back(chunk(i, feature));
  });
  std::vector<Index> others = indices_below(data.view.cols);
  others.erase(others.begin() + feature);
  data = with_features(data, others);
  std::vector<std::string>& names = data.schema.feature_names;
  if (const std::vector<Index> columns = table_columns(data.schema); !columns.empty()) {
    // New data for the model may have that column too.
    std::erase_if(data.schema.table->columns,
                  [&](const TableFormat::Column& kept) { return kept.index == columns[feature]; });
    data.schema.table->columns.push_back(
        {columns[feature], names.empty() ? "" : names[feature], ColumnRole::ignored});
  }
  if (!names.empty()) names.erase(names.begin() + feature);
  return values;
}

Data detail::with_mapped_rows(Data data, ElementType type, Index cols,
                              const std::function<void(MatrixView, MutableView)>& map) {
  Data rows;
  if (data.stream) {
    rows = data_of(mapped({}, *data.stream, type, cols,
                          [map](MatrixView in, Index, MutableView out) { map(in, out); }));
  } else {
    Matrix matrix = new_matrix(type, data.view.rows, cols);
    map(data.view, matrix.mutable_view());
    rows = data_of(std::move(matrix));
  }
  data.view = rows.view;
  data.owner = rows.owner;
  data.stream = rows.stream;
  data.sparse.reset();
  return data;
}

Data detail::with_features(const Data& data, const std::vector<Index>& from) {
  const auto pick = [from](MatrixView in, MutableView out) {
    with_element_type(in.type, [&]<class T>(T) {
      for (Index i = 0; i < out.rows; ++i) {
        const T* row = in.at<T>(i);
        std::transform(from.begin(), from.end(), out.at<T>(i),
                       [&](Index j) { return row[j * in.col_stride]; });
      }
    });
  };
  return with_mapped_rows(data, data.view.type, std::ssize(from), pick);
}

std::vector<Index> detail::pixel_permutation(ImageShape from, Axis order) {
  const ImageShape to{from.height, from.width, from.channels, order};
  std::vector<Index> features(from.size());
  for (Index y = 0; y < from.height; ++y) {
    for (Index x = 0; x < from.width; ++x) {
      for (Index c = 0; c < from.channels; ++c)
        features[to.feature_at(y, x, c)] = from.feature_at(y, x, c);
    }
  }
  return features;
}

std::vector<Index> detail::positions_of(const std::vector<std::string>& wanted,
                                        const std::vector<std::string>& names) {
  std::multimap<std::string_view, Index> unused;
  for (const std::string& name : names) unused.emplace(name, std::ssize(unused));
  std::vector<Index> positions;
  for (const std::string& name : wanted) {
    const auto found = unused.lower_bound(name);
    const bool is_there = found != unused.end() && found->first == name;
    positions.push_back(is_there ? found->second : kAbsent);
    if (is_there) unused.erase(found);
  }
  return positions;
}

}  // namespace gpupca::io
