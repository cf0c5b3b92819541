#pragma once

#include "core/base/detail.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail::cpu {

/// The rows of a matrix, each contiguous.
template <class T>
struct Rows {
  T* data;
  Index count;
  Index stride;

  T* operator[](Index row) const { return data + row * stride; }
};

template <class T, class Void>
auto rows_of(BasicView<Void> view) {
  auto* data = view.template at<T>();
  return Rows<std::remove_pointer_t<decltype(data)>>{data, view.rows, view.row_stride};
}

}  // namespace gpupca::detail::cpu
