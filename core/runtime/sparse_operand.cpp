#include "core/runtime/sparse_operand.hpp"

#include "core/base/host_memory.hpp"
#include "core/base/sparse_entries.hpp"

namespace gpupca::detail {

SparseOperand::SparseOperand(Workspace& ws, const SparseView& callers) : ws_(ws), view_(callers) {
  const ElementType type = result_type_of(callers.type);
  if (!require_valid_sparse(callers) || type != callers.type || callers.lines() == 0)
    replace({callers, callers.compression, type});
}

void SparseOperand::replace(SparseMatrix matrix) {
  view_ = own_.emplace(std::move(matrix)).view();
  other_.reset();
  on_device_ = {};
  count_copies();
}

void SparseOperand::count_copies() {
  const Index bytes = (own_ ? bytes_of(own_->view()) : 0) + (other_ ? bytes_of(other_->view()) : 0);
  ws_.count_host_bytes(bytes - std::exchange(host_bytes_, bytes));
}

Index SparseOperand::bytes() const {
  Index sum = ws_.on_host() ? host_bytes_ : 0;
  for (const std::optional<OnDevice>& copy : on_device_)
    sum += copy ? copy->values.bytes() + copy->indices.bytes() + copy->offsets.bytes() : 0;
  return sum;
}

SparseView SparseOperand::rows_of(bool transposed) {
  const Compression wanted = transposed ? Compression::columns : Compression::rows;
  if (view_.compression != wanted && !other_) {
    other_.emplace(view_, wanted, view_.type);
    count_copies();
  }
  const SparseView found = view_.compression == wanted ? view_ : other_->view();
  return transposed ? found.transposed() : found;
}

SparseOperand::OnDevice SparseOperand::uploaded(bool transposed) {
  SparseView host = rows_of(transposed);
  SparseMatrix from_zero;
  if (host.offset(0) != 0) host = (from_zero = {host, Compression::rows, host.type}).view();
  const Index count = host.stored();
  const Index words = host.index_type == IndexType::int32 ? 1 : 2;
  const auto send = [&](const void* data, ElementType from, Index length, ElementType to) {
    return upload(ws_, {data, from, 1, length, length, 1}, to);
  };
  OnDevice copy{send(host.values, host.type, count, ElementType::float64),
                send(host.indices, ElementType::int32, words * count, ElementType::int32),
                send(host.offsets, ElementType::int32, words * (host.rows + 1), ElementType::int32),
                host};
  copy.view.capacity = count;
  copy.view.type = ElementType::float64;
  copy.view.values = copy.values.view().data;
  copy.view.indices = copy.indices.view().data;
  copy.view.offsets = copy.offsets.view().data;
  return copy;
}

void SparseOperand::multiply(bool transposed, MatrixView x, MutableView out) {
  if (out.empty()) return;
  if (x.empty()) return ws_.backend().zero(out);
  if (ws_.on_host())
    return ws_.backend().sparse_gemm(transposed ? view_.transposed() : view_, x, out);
  std::optional<OnDevice>& copy = on_device_.at(transposed ? 1 : 0);
  if (!copy) copy = uploaded(transposed);
  ws_.backend().sparse_gemm(copy->view, x, out);
}

}  // namespace gpupca::detail
