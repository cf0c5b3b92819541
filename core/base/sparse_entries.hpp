#pragma once

#include "core/base/detail.hpp"
#include "gpupca/sparse.hpp"

namespace gpupca::detail {

/// Calls function(values, indices, offsets) with pointers of the view's types.
template <class Function>
void with_arrays(const SparseView& view, const Function& function) {
  with_element_type(view.type, [&]<class T>(T) {
    const auto call = [&]<class I>(I) {
      function(static_cast<const T*>(view.values), static_cast<const I*>(view.indices),
               static_cast<const I*>(view.offsets));
    };
    view.index_type == IndexType::int32 ? call(std::int32_t{}) : call(std::int64_t{});
  });
}

/// Calls visit(row, column, value) for the stored entries of `count` lines from `first`.
template <class Visit>
void for_each_stored(const SparseView& view, Index first, Index count, const Visit& visit) {
  const bool by_rows = view.compression == Compression::rows;
  with_arrays(view, [&](const auto* values, const auto* indices, const auto* offsets) {
    for (Index line = first; line < first + count; ++line) {
      for (Index at = offsets[line]; at < offsets[line + 1]; ++at)
        visit(by_rows ? line : indices[at], by_rows ? indices[at] : line,
              static_cast<double>(values[at]));
    }
  });
}

template <class Visit>
void for_each_stored(const SparseView& view, const Visit& visit) {
  for_each_stored(view, 0, view.lines(), visit);
}

/// The bytes of its three arrays.
inline Index bytes_of(const SparseView& view) {
  const Index index_size = view.index_type == IndexType::int32 ? 4 : 8;
  return view.stored() * (size_of(view.type) + index_size) + (view.lines() + 1) * index_size;
}

/// Throws InputError for a negative size, or offsets that descend or leave the other arrays.
void require_valid_offsets(const SparseView& view);

/// Throws InputError unless the arrays describe a matrix. Returns whether each line's indices are
/// ascending and distinct.
bool require_valid_sparse(const SparseView& view);

/// Throws InputError that names a NaN or an infinity, if there is one.
void require_finite(const SparseView& view, Index first_row = 0);

/// Writes the rows from `first` on of a valid CSR view to a real matrix without gaps.
void write_dense_rows(const SparseView& view, Index first, MutableView out);

}  // namespace gpupca::detail
