#include "core/manifold/points.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "core/backend/host_backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/data/dense_data.hpp"
#include "core/linalg/scaling.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/device_copy.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca::detail {

Points::Points(const Context& context, MatrixView data) : view(data) {
  require_valid_view(data, "the data");
  require_shape(data.rows, data.cols, 1);
  const auto buffer = [&](ElementType type) {
    require_memory(to_double(matrix_bytes(type, data.rows, data.cols)), context.memory_limit());
    return Matrix(type, data.rows, data.cols);
  };
  if (data.memory == Memory::device) {
    copy = buffer(data.type);
    copy_to_host(context, data, copy.mutable_view());
    view = copy;
  }
  const BackendGuard host(context, BackendKind::cpu);
  Workspace ws(host.backend(), context.options());
  const ColumnStatistics columns = DenseData(ws, Samples(view), Preparation::center).columns();
  mean = columns.shift;
  for (Index j = 0; j < data.cols; ++j) mean[j] += columns.rest[j];
  unit = columns.unit;
  const ElementType type = columns.holds_bytes ? ElementType::uint8 : data.type;
  if (type == data.type && has_contiguous_rows(view)) return;
  Matrix packed = buffer(type);
  ws.backend().convert({view}, packed.mutable_view());
  view = copy = std::move(packed);
}

std::vector<Index> Points::drop_duplicates() {
  if (view.data != copy.view().data) copy = Matrix(view, view.type);
  const MutableView all = copy.mutable_view();
  with_element_type(all.type, [&]<class T>(T /*zero*/) {
    if constexpr (!std::is_integral_v<T>)  // -0 + 0 is 0, so equal numbers have equal bits
      std::for_each_n(all.at<T>(), all.rows * all.cols, [&](T& entry) { entry = T(entry + 0); });
  });
  const std::size_t row_bytes = all.cols * size_of(all.type);
  std::unordered_map<std::string_view, Index> kept(all.rows);
  std::vector<Index> places(all.rows);
  for (Index i = 0; i < all.rows; ++i) {
    const Index next = std::ssize(kept);
    char* slot = static_cast<char*>(all.row_range(next, 1).data);
    if (next < i) std::memcpy(slot, all.row_range(i, 1).data, row_bytes);
    places[i] = kept.try_emplace({slot, row_bytes}, next).first->second;
  }
  if (std::ssize(kept) < all.rows) copy = Matrix(all.row_range(0, std::ssize(kept)), all.type);
  view = copy;
  return places;
}

Differences::Differences(MatrixView samples, double unit, Index most)
    : backend_(make_host_backend(1)),
      samples_(samples),
      terms_(scaling_terms(std::vector<double>(samples.cols, unit))),
      rows_(most, samples.cols) {}

void Differences::set_origin(MatrixView row) {
  backend_->convert({row}, terms_.mutable_view().row_range(Centered::kShift, 1));
}

MatrixView Differences::of(std::span<const Index> indices) {
  for (Index i = 0; i < std::ssize(indices); ++i) {
    backend_->convert({samples_.row_range(indices[i], 1), terms_.view()},
                      rows_.mutable_view().row_range(i, 1));
  }
  return rows_.view().row_range(0, std::ssize(indices));
}

void for_row_ranges(const Context& context, std::string_view stage, Index total, double row_flops,
                    const std::function<void(Index, Index)>& task) {
  constexpr double kFlopsPerTask = 1e7;
  const Index step = 1 + std::min(static_cast<Index>(kFlopsPerTask / row_flops), Index{256});
  const Index batch = 32 * step * context.threads();
  for (Index first = 0; first < total; first += batch) {
    context.report({stage, to_double(first) / to_double(total)});
    const Index end = std::min(total, first + batch);
    run_tasks(context.threads(), divide_up(end - first, step),
              [&](Index i) { task(first + i * step, std::min(step, end - first - i * step)); });
  }
}

}  // namespace gpupca::detail
