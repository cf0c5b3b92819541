#include "core/runtime/workspace.hpp"

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "gpupca/error.hpp"

namespace gpupca {

void Buffer::Release::operator()(void* memory) const noexcept {
  job->backend_.release(memory);
  job->memory_.add(-bytes);
}

Job::Job(Backend& backend, const ContextOptions& options, const Team& team)
    : backend_(backend), rates_(backend.rates()), progress_(options.progress), team_(team) {
  Index& limit = memory_.limit = backend.free_bytes();
  if (options.memory_limit > 0) limit = std::min(limit, options.memory_limit);
  least_limit_ = team.is_alone() ? limit : static_cast<Index>(team.least({real(limit)})[0]);
  outer_meter_ = backend.count_scratch_in(&memory_);
}

Buffer Job::allocate(ElementType type, Index rows, Index cols) {
  const Index stride = padded_stride(type, cols);
  const Index bytes = matrix_bytes(type, rows, stride);
  require_memory(real(memory_.live()) + real(bytes), memory_.limit);
  Buffer buffer;
  buffer.memory_ = {backend_.allocate(bytes), Buffer::Release{this, bytes}};
  buffer.view_ = {
      buffer.memory_.get(), type, rows, cols, stride, 1, on_host() ? Memory::host : Memory::device};
  memory_.add(bytes);
  return buffer;
}

Buffer Job::zeros(ElementType type, Index rows, Index cols) {
  Buffer buffer = allocate(type, rows, cols);
  if (!buffer.view().empty()) backend_.zero(buffer);
  return buffer;
}

Buffer Job::copy(MatrixView in, ElementType type) {
  Buffer buffer = allocate(type, in.rows, in.cols);
  if (!in.empty()) backend_.convert({in}, buffer);
  return buffer;
}

Resident Job::room_for(MatrixView like) {
  const bool by_columns = lies_by_columns(like);
  Buffer copy = by_columns ? allocate(like.type, like.cols, like.rows)
                           : allocate(like.type, like.rows, like.cols);
  const MutableView view = by_columns ? copy.view().transposed() : copy.view();
  return {std::move(copy), view, view};
}

Resident Job::resident(MatrixView callers) {
  if (can_read(callers)) return {{}, callers, {}};
  Resident room = room_for(callers);
  write(callers, room.writable);
  return room;
}

void Job::convert(const Centered& in, MutableView out) {
  backend_.convert({resident(in.raw).view, in.terms, in.features_are_rows}, out);
}

void Job::write(MatrixView callers, MutableView out) {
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

void Job::read(MatrixView in, MutableView callers) {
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

Buffer Job::send(MatrixView callers, ElementType type) {
  Buffer buffer = allocate(type, callers.rows, callers.cols);
  write(callers, buffer);
  return buffer;
}

Table Job::fetch(MatrixView in) {
  Table table(in.rows, in.cols);
  fetch(in, table.mutable_view());
  return table;
}

void Job::fetch(MatrixView in, MutableView host) {
  if (in.memory == Memory::host) return copy_on_host(in, host);
  read(in, host);
}

void Job::sum_over_ranks(MutableView matrix, bool symmetric) {
  if (team_.is_alone() || matrix.empty()) return;
  const Index most_rows = std::max<Index>(1, (Index{1} << 19) / matrix.cols);
  const Index step = symmetric ? std::min(most_rows, 32 + matrix.rows / 32) : most_rows;
  for (Index first = 0; first < matrix.rows; first += step) {
    const Index count = std::min(step, matrix.rows - first);
    const MutableView band =
        matrix.row_range(first, count).col_range(0, symmetric ? first + count : matrix.cols);
    Table sum = fetch(band);
    team_.sum(sum);
    write(sum.view(), band);
  }
}

Buffer Job::copy_from_rank(MatrixView matrix, int root) {
  MatrixView shape = matrix;
  team_.agree(shape, root);
  Matrix host(shape.type, shape.rows, shape.cols);
  if (team_.rank() == root) read(matrix, host.mutable_view());
  team_.agree_on_entries(host.mutable_view(), root);
  return send(host, shape.type);
}

void Job::begin_stage(std::string_view name) {
  end_stage();
  stage_ = name;
  stage_start_ = Clock::now();
  report_progress(0);
}

void Job::report_progress(double fraction) {
  fraction_ = fraction;
  if (progress_ && !progress_({stage_, std::min(fraction, 1.0)})) throw Cancelled();
}

std::vector<StageTime> Job::finish_stages() {
  end_stage();
  return std::move(stages_);
}

void Job::end_stage() {
  if (stage_.empty()) return;
  backend_.synchronize();
  auto entry = std::find_if(stages_.begin(), stages_.end(),
                            [&](const StageTime& stage) { return stage.name == stage_; });
  if (entry == stages_.end()) entry = stages_.insert(entry, {std::string(stage_), 0});
  entry->seconds += std::chrono::duration<double>(Clock::now() - stage_start_).count();
  stage_ = {};
}

}  // namespace gpupca
