#include "core/runtime/workspace.hpp"

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {

void Buffer::Release::operator()(void* memory) const noexcept {
  ws->backend_.release(memory);
  ws->memory_.add(-bytes);
}

Workspace::Workspace(Backend& backend, const ContextOptions& options, const Collectives& ranks)
    : backend_(backend), rates_(backend.rates()), progress_(options.progress), ranks_(ranks) {
  Index& limit = memory_.limit = backend.free_bytes();
  if (options.memory_limit > 0) limit = std::min(limit, options.memory_limit);
  least_limit_ =
      ranks.is_alone() ? limit : static_cast<Index>(ranks.all_reduce_min({to_double(limit)})[0]);
  outer_meter_ = backend.count_scratch_in(&memory_);
}

Buffer Workspace::allocate(ElementType type, Index rows, Index cols) {
  const Index stride = padded_stride(type, cols);
  const Index bytes = matrix_bytes(type, rows, stride);
  require_memory(to_double(memory_.live()) + to_double(bytes), memory_.limit);
  Buffer buffer;
  buffer.memory_ = {backend_.allocate(bytes), Buffer::Release{this, bytes}};
  buffer.view_ = {
      buffer.memory_.get(), type, rows, cols, stride, 1, on_host() ? Memory::host : Memory::device};
  memory_.add(bytes);
  return buffer;
}

Buffer Workspace::zeros(ElementType type, Index rows, Index cols) {
  Buffer buffer = allocate(type, rows, cols);
  if (!buffer.view().empty()) backend_.zero(buffer);
  return buffer;
}

Buffer Workspace::copy(MatrixView in, ElementType type) {
  Buffer buffer = allocate(type, in.rows, in.cols);
  if (!in.empty()) backend_.convert({in}, buffer);
  return buffer;
}

Resident Workspace::room_for(MatrixView like) {
  const bool by_columns = lies_by_columns(like);
  Buffer copy = by_columns ? allocate(like.type, like.cols, like.rows)
                           : allocate(like.type, like.rows, like.cols);
  const MutableView view = by_columns ? copy.view().transposed() : copy.view();
  return {std::move(copy), view, view};
}

Resident Workspace::resident(MatrixView callers) {
  if (can_read(callers)) return {{}, callers, {}};
  Resident buffer = room_for(callers);
  write(callers, buffer.writable);
  return buffer;
}

void Workspace::convert(const Centered& in, MutableView out) {
  backend_.convert({resident(in.raw).view, in.terms, in.features_are_rows}, out);
}

void Workspace::write(MatrixView callers, MutableView out) {
  if (callers.empty()) return;
  if (can_read(callers)) return backend_.convert({callers}, out);
  if (!has_contiguous_rows(out)) return write(callers.transposed(), out.transposed());
  if (callers.type == out.type && has_contiguous_rows(callers))
    return backend_.upload(callers, out);
  const Index panel = std::max<Index>(1, rates_.panel_bytes / (out.cols * size_of(out.type)));
  for (Index first = 0; first < out.rows; first += panel) {
    const Index count = std::min(panel, out.rows - first);
    backend_.upload(Matrix(callers.row_range(first, count), out.type), out.row_range(first, count));
  }
}

void Workspace::read(MatrixView in, MutableView callers) {
  if (in.empty()) return;
  if (can_read(callers)) return backend_.convert({in}, callers);
  if (lies_by_columns(callers) && has_contiguous_rows(callers.transposed())) {
    return read(in.transposed(), callers.transposed());
  }
  if (in.type != callers.type || !has_contiguous_rows(in))
    return read(copy(in, callers.type), callers);
  if (has_contiguous_rows(callers)) return backend_.download(in, callers);
  Matrix packed(in.type, in.rows, in.cols);
  backend_.download(in, packed.mutable_view());
  copy_on_host(packed, callers);
}

Buffer Workspace::send(MatrixView callers, ElementType type) {
  Buffer buffer = allocate(type, callers.rows, callers.cols);
  write(callers, buffer);
  return buffer;
}

Table Workspace::fetch(MatrixView in) {
  Table table(in.rows, in.cols);
  fetch(in, table.mutable_view());
  return table;
}

void Workspace::fetch(MatrixView in, MutableView host) {
  if (in.memory == Memory::host) return copy_on_host(in, host);
  read(in, host);
}

void Workspace::sum_over_ranks(MutableView matrix, bool symmetric) {
  if (ranks_.is_alone() || matrix.empty()) return;
  const Index most_rows = std::max<Index>(1, (Index{1} << 19) / matrix.cols);
  const Index step = symmetric ? std::min(most_rows, 32 + matrix.rows / 32) : most_rows;
  for (Index first = 0; first < matrix.rows; first += step) {
    const Index count = std::min(step, matrix.rows - first);
    const MutableView band =
        matrix.row_range(first, count).col_range(0, symmetric ? first + count : matrix.cols);
    Table sum = fetch(band);
    ranks_.sum(sum);
    write(sum.view(), band);
  }
}

Buffer Workspace::copy_from_rank(MatrixView matrix, int root) {
  MatrixView shape = matrix;
  ranks_.broadcast(shape, root);
  Matrix host(shape.type, shape.rows, shape.cols);
  if (ranks_.rank() == root) read(matrix, host.mutable_view());
  ranks_.broadcast_entries(host.mutable_view(), root);
  return send(host, shape.type);
}

void Workspace::begin_stage(std::string_view name) {
  end_stage();
  stage_ = name;
  stage_start_ = Clock::now();
  report_progress(0);
}

void Workspace::report_progress(double fraction) {
  fraction_ = fraction;
  if (progress_ && !progress_({stage_, std::min(fraction, 1.0)})) throw Cancelled();
}

std::vector<StageTime> Workspace::finish_stages() {
  end_stage();
  return std::move(stages_);
}

void Workspace::end_stage() {
  if (stage_.empty()) return;
  backend_.synchronize();
  auto entry = std::find_if(stages_.begin(), stages_.end(),
                            [&](const StageTime& stage) { return stage.name == stage_; });
  if (entry == stages_.end()) entry = stages_.insert(entry, {std::string(stage_), 0});
  entry->seconds += std::chrono::duration<double>(Clock::now() - stage_start_).count();
  stage_ = {};
}

}  // namespace gpupca::detail
