#include "core/runtime/gaps.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/backend.hpp"
#include "core/base/host_memory.hpp"
#include "core/runtime/chunk_reader.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca {
namespace {

template <class Test>
bool has_entry(MatrixView host, const Test& test) {
  if (!is_floating_point(host.type)) return false;
  const MatrixView lines = lies_by_columns(host) ? host.transposed() : host;
  return with_element_type(lines.type, [&]<class T>(T) {
    for (Index i = 0; i < lines.rows; ++i) {
      const T* line = lines.at<T>(i);
      int found = 0;
#pragma omp simd reduction(| : found)
      for (Index j = 0; j < lines.cols; ++j)
        found |= static_cast<int>(test(+line[j * lines.col_stride]));
      if (found != 0) return true;
    }
    return false;
  });
}

}  // namespace

bool detail::has_gap(MatrixView host) {
  return has_entry(host, [](auto entry) { return std::isnan(entry); });
}

bool detail::has_infinity(MatrixView host) {
  return has_entry(host, [](auto entry) { return std::isinf(entry); });
}

std::vector<Index> complete_rows(const Context& context, const RowSource& data) {
  std::vector<Index> rows;
  for_each_chunk(context, data, [&](MatrixView chunk, Index first) {
    if (has_infinity(chunk)) require_finite(chunk, first, Missing::drop);
    const bool is_complete = !has_gap(chunk);
    for (Index i = 0; i < chunk.rows; ++i) {
      if (is_complete || !has_gap(chunk.row_range(i, 1))) rows.push_back(first + i);
    }
  });
  return rows;
}

// The rows between the selected ones are read too, since a source may not be able to skip any.
RowSource selected_rows(const Context& context, RowSource data, std::vector<Index> rows) {
  require_valid_source(data);
  if (std::ranges::adjacent_find(rows, std::greater_equal()) != rows.end() ||
      (!rows.empty() && (rows.front() < 0 || rows.back() >= data.rows)))
    throw InputError("the selected rows must ascend, and be among the data's");
  const Index step = chunk_rows(context.memory_limit(), matrix_bytes(data.type, 1, data.cols));
  RowSource selected{data.type, std::ssize(rows),      data.cols,
                     {},        data.bytes_per_second, data.can_seek};
  selected.read = [step, data = std::move(data), rows = std::move(rows)](Index first,
                                                                         MutableView out) {
    if (out.rows == 0) return MatrixView(out);
    Index start = first == 0 ? 0 : rows[first - 1] + 1;
    const Index end = rows[first + out.rows - 1] + 1;
    Matrix buffer(data.type, std::min(step, end - start), data.cols);
    for (Index i = 0; start < end; start += step) {
      const MatrixView chunk =
          read_rows(data, start, buffer.mutable_view().row_range(0, std::min(step, end - start)));
      for (; i < out.rows && rows[first + i] < start + chunk.rows; ++i)
        copy_on_host(chunk.row_range(rows[first + i] - start, 1), out.row_range(i, 1));
    }
    return MatrixView(out);
  };
  return selected;
}

}  // namespace gpupca
