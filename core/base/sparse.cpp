#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "core/base/host_memory.hpp"
#include "core/base/sparse_entries.hpp"
#include "core/base/text.hpp"

namespace gpupca {
namespace {

template <class T, class I>
struct SparseArrays {
  std::vector<T> values;
  std::vector<I> indices;
  std::vector<I> offsets;

  /// Sorts each line by its indices, and adds up the values of equal ones.
  void sort_and_merge() {
    std::vector<std::pair<I, T>> line;
    I kept = 0;
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
      const I begin = std::exchange(offsets[i], kept);
      const I end = offsets[i + 1];
      if (!std::is_sorted(indices.begin() + begin, indices.begin() + end)) {
        line.clear();
        for (I at = begin; at < end; ++at) line.emplace_back(indices[at], values[at]);
        std::ranges::stable_sort(line, {}, &std::pair<I, T>::first);
        for (I at = begin; at < end; ++at) std::tie(indices[at], values[at]) = line[at - begin];
      }
      for (I at = begin; at < end; ++at) {
        if (kept > offsets[i] && indices[kept - 1] == indices[at]) {
          values[kept - 1] += values[at];
        } else {
          indices[kept] = indices[at];
          values[kept++] = values[at];
        }
      }
    }
    offsets.back() = kept;
  }
};

std::string_view line_name(const SparseView& view) {
  return view.compression == Compression::rows ? "row" : "column";
}

}  // namespace

void detail::require_valid_offsets(const SparseView& view) {
  if (view.rows < 0 || view.cols < 0)
    throw InputError(text("the sparse matrix has a negative size: ", view.rows, " x ", view.cols));
  if (view.lines() == 0) return;
  if (view.offsets == nullptr) throw InputError("the sparse matrix's offsets are a null pointer");
  for (Index line = 0; line < view.lines(); ++line) {
    const Index begin = view.offset(line);
    const Index end = view.offset(line + 1);
    if (begin >= 0 && begin <= end && end <= view.capacity) continue;
    throw InputError(text("the sparse matrix's offsets (indptr) are broken: ", line_name(view), " ",
                          line, " would have the entries from ", begin, " to ", end, ", of ",
                          view.capacity));
  }
}

bool detail::require_valid_sparse(const SparseView& view) {
  require_valid_offsets(view);
  if (view.stored() > 0 && (view.values == nullptr || view.indices == nullptr))
    throw InputError("the sparse matrix's values or indices are a null pointer");
  const Index length = view.compression == Compression::rows ? view.cols : view.rows;
  int disorder = 0;
  with_arrays(view, [&](const auto* /*values*/, const auto* indices, const auto* offsets) {
    for (Index line = 0; line < view.lines(); ++line) {
      const auto* begin = indices + offsets[line];
      const auto* end = indices + offsets[line + 1];
      if (begin == end) continue;
#pragma omp simd reduction(| : disorder)
      for (Index at = 1; at < end - begin; ++at)
        disorder |= static_cast<int>(begin[at - 1] >= begin[at]);
      const auto [least, most] =
          disorder != 0 ? std::minmax_element(begin, end) : std::pair(begin, end - 1);
      if (*least >= 0 && *most < length) continue;
      throw InputError(text("the sparse matrix is ", view.rows, " x ", view.cols, ", but its ",
                            line_name(view), " ", line, " has the index ",
                            *least < 0 ? *least : *most, " (counting from 0)"));
    }
  });
  return disorder == 0;
}

void detail::require_finite(const SparseView& view, Index first_row) {
  for_each_stored(view, [&](Index i, Index j, double value) {
    if (std::isfinite(value)) return;
    throw InputError(text("the data holds ", std::isnan(value) ? "NaN" : "infinity", " at row ",
                          first_row + i, ", column ", j, " (counting from 0)",
                          std::isnan(value) ? "; sparse data cannot have missing values" : ""));
  });
}

void detail::write_dense_rows(const SparseView& view, Index first, MutableView out) {
  std::memset(out.data, 0, matrix_bytes(out.type, out.rows, out.cols));
  const auto write = [&]<class T>(T* entries) {
    for_each_stored(view, first, out.rows, [&](Index i, Index j, double value) {
      entries[(i - first) * out.cols + j] += static_cast<T>(value);
    });
  };
  out.type == ElementType::float32 ? write(out.at<float>()) : write(out.at<double>());
}

// A counting sort by lines.
SparseMatrix::SparseMatrix(Compression compression, ElementType type, Index rows, Index cols,
                           const std::function<void(const Add&)>& list)
    : view_{compression, rows, cols, 0, type} {
  if (type != ElementType::float32 && type != ElementType::float64)
    throw InputError(text("a SparseMatrix holds float32 or float64, not ", name_of(type)));
  if (rows < 0 || cols < 0)
    throw InputError(text("the sparse matrix has a negative size: ", rows, " x ", cols));
  const bool by_rows = compression == Compression::rows;
  require_memory(16 * (static_cast<double>(view_.lines()) + 1), machine_memory());
  std::vector<Index> next(view_.lines() + 1);
  list([&](Index i, Index j, double /*value*/) {
    if (i < 0 || i >= rows || j < 0 || j >= cols) {
      throw InputError(text("the sparse matrix is ", rows, " x ", cols,
                            ", but has an entry at row ", i, ", column ", j, " (counting from 0)"));
    }
    ++next[(by_rows ? i : j) + 1];
  });
  std::partial_sum(next.begin(), next.end(), next.begin());
  const Index count = view_.capacity = next.back();
  view_.index_type =
      std::max({count, rows, cols}) <= INT32_MAX ? IndexType::int32 : IndexType::int64;
  require_memory(static_cast<double>(count) * static_cast<double>(size_of(type) + 4),
                 machine_memory());

  const auto fill = [&]<class T, class I>(T, I) {
    const auto arrays = std::make_shared<SparseArrays<T, I>>();
    *arrays = {std::vector<T>(count), std::vector<I>(count),
               std::vector<I>(next.begin(), next.end())};
    list([&](Index i, Index j, double value) {
      const Index at = next[by_rows ? i : j]++;
      arrays->indices.at(at) = static_cast<I>(by_rows ? j : i);
      arrays->values[at] = static_cast<T>(value);
    });
    arrays->sort_and_merge();
    view_.values = arrays->values.data();
    view_.indices = arrays->indices.data();
    view_.offsets = arrays->offsets.data();
    memory_ = arrays;
  };
  const auto with_index = [&](auto real) {
    view_.index_type == IndexType::int32 ? fill(real, std::int32_t{}) : fill(real, std::int64_t{});
  };
  type == ElementType::float32 ? with_index(float{}) : with_index(double{});
}

SparseMatrix::SparseMatrix(const SparseView& source, Compression compression, ElementType type) {
  require_valid_sparse(source);
  *this = {compression, type, source.rows, source.cols,
           [&](const Add& add) { for_each_stored(source, add); }};
}

RowSource source_of(const SparseView& view) {
  const ElementType type = result_type_of(view.type);
  const bool is_csr = view.compression == Compression::rows;
  if (is_csr) require_valid_sparse(view);
  const SparseMatrix copy = is_csr ? SparseMatrix() : SparseMatrix(view, Compression::rows, type);
  return {type,
          view.rows,
          view.cols,
          [copy, csr = is_csr ? view : copy.view()](Index first, MutableView buffer) {
            write_dense_rows(csr, first, buffer);
            return MatrixView(buffer);
          },
          1e10,
          true};
}

}  // namespace gpupca
