#include "io/array/stored_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"

namespace gpupca::io {
namespace {

/// Calls `function` with a value of the stored type and one of the library's type for it.
template <class Function>
auto with_types(const StoredArray& array, const Function& function) {
  const Index size = array.item_size;
  if (array.kind == 'f') {
    if (size == 2) return function(Float16{}, Float16{});
    if (size == sizeof(long double)) return function(0.0L, double{});
    return size == 4 ? function(float{}, float{}) : function(double{}, double{});
  }
  if (array.kind == 'i') {
    if (size == 1) return function(std::int8_t{}, std::int8_t{});
    if (size == 2) return function(std::int16_t{}, std::int16_t{});
    return size == 4 ? function(std::int32_t{}, std::int32_t{})
                     : function(std::int64_t{}, double{});
  }
  if (size == 1) return function(std::uint8_t{}, std::uint8_t{});
  if (size == 2) return function(std::uint16_t{}, std::uint16_t{});
  return size == 4 ? function(std::uint32_t{}, double{}) : function(std::uint64_t{}, double{});
}

/// An axis of an array. The stride counts entries.
struct Step {
  Index size;
  Index stride;
};

std::vector<Step> steps_of(const StoredArray& array) {
  std::vector<Step> steps(array.shape.size());
  Index stride = 1;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::size_t axis = array.fortran_order ? i : steps.size() - 1 - i;
    steps[axis] = {array.shape[axis], stride};
    stride *= array.shape[axis];
  }
  return steps;
}

/// Where each feature of the first sample is stored. The last axis counts fastest.
std::vector<Index> feature_offsets(const std::vector<Step>& axes) {
  std::vector<Index> offsets = {0};
  for (const Step axis : axes) {
    for (const Index outer : std::exchange(offsets, {})) {
      for (Index i = 0; i < axis.size; ++i) offsets.push_back(outer + i * axis.stride);
    }
  }
  return offsets;
}

/// The stride between features, if it is the same throughout.
std::optional<Index> even_stride(std::vector<Step> axes) {
  std::erase_if(axes, [](Step axis) { return axis.size == 1; });
  for (std::size_t i = 1; i < axes.size(); ++i) {
    if (axes[i - 1].stride != axes[i].stride * axes[i].size) return std::nullopt;
  }
  return axes.empty() ? 1 : axes.back().stride;
}

template <class Stored, class Kept>
void gather(const char* entries, bool swapped, Index row_stride, std::span<const Index> offsets,
            MutableView out) {
  for (Index i = 0; i < out.rows; ++i) {
    Kept* row = out.at<Kept>(i);
    for (Index j = 0; j < out.cols; ++j) {
      std::array<char, sizeof(Stored)> bytes{};
      std::memcpy(bytes.data(), entries + (i * row_stride + offsets[j]) * Index{sizeof(Stored)},
                  bytes.size());
      if (swapped) std::reverse(bytes.begin(), bytes.end());
      row[j] = static_cast<Kept>(std::bit_cast<Stored>(bytes));
    }
  }
}

/// The rows of a mapped array, of which only the last chunk stays in the process's memory.
/// `in_place` is empty unless the library can read the entries where they lie.
template <class Stored, class Kept>
RowSource stream_of(const StoredArray& array, Step rows, std::vector<Index> offsets,
                    MatrixView in_place) {
  RowSource source{element_type_of<Kept>, rows.size, std::ssize(offsets), {}, 3e9};
  source.can_seek = rows.stride >= source.cols;  // a row that lies apart would touch every page
  source.read = [array, rows, offsets = std::move(offsets), in_place, last = std::string_view()](
                    Index first, MutableView buffer) mutable {
    const Bytes& bytes = array.bytes;
    const auto entry = [&](Index row, Index offset) {
      return bytes.view.data() + (row * rows.stride + offset) * Index{sizeof(Stored)};
    };
    if (!last.empty()) bytes.drop(last.begin(), last.end());
    const bool rows_are_together = rows.stride >= buffer.cols;
    if (!in_place.empty() && (rows_are_together || buffer.rows == rows.size)) {
      last = {entry(first, 0), entry(first + buffer.rows, 0)};
      return in_place.row_range(first, buffer.rows);
    }
    // Each column that lies apart brings in pages of its own.
    const Index width = rows_are_together ? buffer.cols : 16;
    const Index height = rows_are_together ? 1 + (Index{1} << 20) / buffer.cols : buffer.rows;
    for (Index col = 0; col < buffer.cols; col += width) {
      const auto some = std::span(offsets).subspan(col, std::min(width, buffer.cols - col));
      const auto [least, most] = std::minmax_element(some.begin(), some.end());
      for (Index row = 0; row < buffer.rows; row += height) {
        const Index count = std::min(height, buffer.rows - row);
        gather<Stored, Kept>(entry(first + row, 0), array.swapped, rows.stride, some,
                             buffer.row_range(row, count).col_range(col, std::ssize(some)));
        bytes.drop(entry(first + row, *least), entry(first + row + count - 1, *most));
      }
    }
    return MatrixView(buffer);
  };
  return source;
}

}  // namespace

void StoredArray::take_entries(Bytes rest) {
  double claimed = to_double(item_size);
  double without_zeros = claimed;
  for (const Index size : shape) {
    claimed *= to_double(size);
    without_zeros *= to_double(std::max<Index>(size, 1));
  }
  if (!(claimed <= to_double(std::ssize(rest.view))) || without_zeros > 0x1p60) {
    throw FileError(fmt::format("it is truncated: a shape of {} takes {} bytes, but it holds {}",
                                fmt::join(shape, " x "), claimed, rest.view.size()));
  }
  bytes = {rest.view.substr(0, static_cast<std::size_t>(claimed)), std::move(rest.owner),
           rest.mapping};
}

Data data_of(Matrix matrix) {
  const auto owner = std::make_shared<Matrix>(std::move(matrix));
  Data data;
  data.view = *owner;
  data.owner = owner;
  return data;
}

Data data_of(RowSource stream) {
  Data data;
  data.view = {nullptr, stream.type, stream.rows, stream.cols, stream.cols, 1};
  data.stream = std::move(stream);
  return data;
}

StoredArray detail::stored_array_of(const Data& packed) {
  const MatrixView view = packed.view;
  return {name_of(view.type).front(),    size_of(view.type), false, false, {view.rows, view.cols},
          {bytes_of(view), packed.owner}};
}

StoredArray detail::stored_array_of(const std::vector<std::string>& texts) {
  std::size_t width = 1;
  for (const std::string& text : texts) width = std::max(width, text.size());
  const auto padded = std::make_shared<std::string>();
  for (const std::string& text : texts) padded->append(text).append(width - text.size(), '\0');
  return {'S', static_cast<Index>(width), false, false, {std::ssize(texts)}, {*padded, padded}};
}

Data detail::matrix_of(const StoredArray& array, Axis samples, Axis order,
                       std::optional<Index> stream_above) {
  if (array.holds_text()) throw FileError("it holds text, not numbers");
  if (array.shape.size() < 2) {
    throw FileError(
        fmt::format("it has {} dimension(s), but a matrix needs 2", array.shape.size()));
  }
  std::vector<Step> axes = steps_of(array);
  const auto sample_axis = samples == Axis::rows ? axes.begin() : axes.end() - 1;
  const Step rows = *sample_axis;
  axes.erase(sample_axis);
  if (order == Axis::columns) std::reverse(axes.begin(), axes.end());
  Index cols = 1;
  for (const Step axis : axes) cols *= axis.size;
  const char* entries = array.bytes.view.data();

  return with_types(array, [&]<class Stored, class Kept>(Stored, Kept) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(entries) % sizeof(Kept) == 0;
    const std::optional<Index> stride = even_stride(axes);
    Data stored;
    if (std::is_same_v<Stored, Kept> && !array.swapped && aligned && stride) {
      stored.view =
          strided(reinterpret_cast<const Kept*>(entries), rows.size, cols, rows.stride, *stride);
      stored.owner = array.bytes.owner;
    }
    const Index bytes = rows.size * cols * Index{std::max(sizeof(Kept), sizeof(Stored))};
    if (!array.bytes.mapping.empty() && bytes > stream_above.value_or(bytes))
      return data_of(stream_of<Stored, Kept>(array, rows, feature_offsets(axes), stored.view));
    if (stored.view.data != nullptr) return stored;
    Matrix matrix = new_matrix(element_type_of<Kept>, rows.size, cols);
    if (!matrix.view().empty()) {
      gather<Stored, Kept>(entries, array.swapped, rows.stride, feature_offsets(axes),
                           matrix.mutable_view());
    }
    return data_of(std::move(matrix));
  });
}

std::vector<std::string> detail::texts_of(StoredArray vector) {
  const Index count = std::ssize(vector.bytes.view) / vector.item_size;
  vector.shape = {count, 1};
  const Data numbers = vector.holds_text() ? Data() : matrix_of(vector);
  std::vector<std::string> texts(count);
  for (Index i = 0; i < count; ++i) {
    const std::string_view item = vector.bytes.view.substr(i * vector.item_size, vector.item_size);
    texts[i] = vector.kind == 'S'   ? std::string(item)
               : vector.kind == 'U' ? to_utf8(item, vector.swapped ? "UTF-32BE" : "UTF-32LE")
                                    : fmt::format("{}", numbers.view(i, 0));
    if (vector.item_size == 8 && vector.kind == 'u') texts[i] = std::to_string(vector.bits_at(i));
    if (vector.item_size == 8 && vector.kind == 'i')
      texts[i] = std::to_string(static_cast<std::int64_t>(vector.bits_at(i)));
    texts[i].erase(texts[i].find_last_not_of('\0') + 1);
  }
  return texts;
}

}  // namespace gpupca::io
