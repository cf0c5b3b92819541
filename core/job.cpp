#include "core/job.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "gpupca/error.hpp"

namespace gpupca {

void Buffer::Release::operator()(void* memory) const noexcept {
  job->backend_.release(memory);
  job->live_bytes_ -= bytes;
}

Job::Job(Backend& backend, const ContextOptions& options)
    : backend_(backend),
      rates_(backend.rates()),
      progress_(options.progress),
      limit_(backend.free_bytes()) {
  if (options.memory_limit > 0) limit_ = std::min(limit_, options.memory_limit);
}

Buffer Job::allocate(ElementType type, Index rows, Index cols) {
  const Index stride = padded_stride(type, cols);
  const Index bytes = matrix_bytes(type, rows, stride);
  require_memory(real(live_bytes_) + real(bytes), limit_);
  Buffer buffer;
  buffer.memory_ = {backend_.allocate(bytes), Buffer::Release{this, bytes}};
  buffer.view_ = {buffer.memory_.get(), type, rows, cols, stride, 1};
  live_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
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

Resident Job::resident(MatrixView host) {
  if (on_host()) return {{}, host};
  const bool by_columns = !has_contiguous_rows(host) && has_contiguous_rows(host.transposed());
  Buffer copy = send(by_columns ? host.transposed() : host, host.type);
  const MatrixView view = copy;
  return {std::move(copy), by_columns ? view.transposed() : view};
}

void Job::write(MatrixView host, MutableView out) {
  if (host.empty()) return;
  if (on_host()) return backend_.convert({host}, out);
  if (host.type == out.type && has_contiguous_rows(host)) return backend_.upload(host, out);
  const Index panel = std::max<Index>(1, rates_.panel_bytes / (out.cols * size_of(out.type)));
  for (Index first = 0; first < host.rows; first += panel) {
    const Index count = std::min(panel, host.rows - first);
    backend_.upload(Matrix(host.row_range(first, count), out.type), out.row_range(first, count));
  }
}

void Job::read(MatrixView in, MutableView host) {
  if (in.empty()) return;
  if (on_host()) return backend_.convert({in}, host);
  if (in.type != host.type || !has_contiguous_rows(in)) return read(copy(in, host.type), host);
  if (has_contiguous_rows(host)) return backend_.download(in, host);
  Matrix packed(in.type, in.rows, in.cols);
  backend_.download(in, packed.mutable_view());
  with_element_type(in.type, [&]<class T>(T) {
    for (Index i = 0; i < in.rows; ++i) {
      for (Index j = 0; j < in.cols; ++j) *host.at<T>(i, j) = *packed.view().at<T>(i, j);
    }
  });
}

Buffer Job::send(MatrixView host, ElementType type) {
  Buffer buffer = allocate(type, host.rows, host.cols);
  write(host, buffer);
  return buffer;
}

Table Job::fetch(MatrixView in) {
  Table table(in.rows, in.cols);
  read(in, table.mutable_view());
  return table;
}

void Job::begin_stage(std::string_view name) {
  end_stage();
  stage_ = name;
  stage_start_ = Clock::now();
  report_progress(0);
}

void Job::report_progress(double fraction) const {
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
