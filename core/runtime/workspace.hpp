#pragma once

#include "core/base/arithmetic.hpp"
#include "core/runtime/collectives.hpp"
#include "core/runtime/stage_timer.hpp"

namespace gpupca::detail {

class Workspace;

/// A matrix in a backend's memory, counted against its workspace's limit. It must not outlive the
/// workspace.
class Buffer {
 public:
  Buffer() = default;

  [[nodiscard]] MutableView view() const { return view_; }
  [[nodiscard]] Index bytes() const { return memory_ ? memory_.get_deleter().bytes : 0; }
  [[nodiscard]] MutableView rows(Index first, Index count) const {
    return view_.row_range(first, count);
  }
  /// The top-left corner.
  [[nodiscard]] MutableView corner(Index rows, Index cols) const {
    return view_.row_range(0, rows).col_range(0, cols);
  }
  /// The same memory, seen as fewer rows.
  [[nodiscard]] Buffer first_rows(Index count) && {
    view_.rows = count;
    return std::move(*this);
  }
  /// The same memory, as another type of the same size.
  [[nodiscard]] Buffer reinterpreted_as(ElementType type) && {
    view_.type = type;
    return std::move(*this);
  }
  operator MutableView() const { return view_; }
  operator MatrixView() const { return view_; }

 private:
  friend class Workspace;
  struct Release {
    Workspace* ws;
    Index bytes;
    void operator()(void* memory) const noexcept;
  };

  std::unique_ptr<void, Release> memory_{nullptr, Release{}};
  MutableView view_;
};

/// What one call of the library works with: a backend, its memory up to a limit, the ranks that
/// take part, and the timer. transfers.hpp moves matrices in and out of it.
class Workspace {
 public:
  /// With several ranks, all must make their workspaces at the same point.
  Workspace(Backend& backend, const ContextOptions& options,
            const Collectives& ranks = Collectives());
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { backend_.count_scratch_in(outer_meter_); }

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] const CostModel& costs() const { return costs_; }
  [[nodiscard]] const Capabilities& capabilities() const { return capabilities_; }
  [[nodiscard]] const Collectives& ranks() const { return ranks_; }
  [[nodiscard]] int threads() const;  ///< of the host
  [[nodiscard]] StageTimer& timer() { return timer_; }
  [[nodiscard]] bool on_host() const { return backend_.kind() == BackendKind::cpu; }
  /// Beside a device: the CPU, for problems that are too small for the device.
  [[nodiscard]] Workspace& host() const { return *host_; }
  /// Whether the backend can read this view without a copy.
  [[nodiscard]] bool can_read(MatrixView view) const {
    return on_host() || view.memory == Memory::device;
  }
  [[nodiscard]] Index memory_limit() const { return memory_.limit; }
  [[nodiscard]] Index least_memory_limit() const { return least_limit_; }  ///< of any rank
  [[nodiscard]] Index peak_bytes() const { return memory_.peak(); }

  /// Counts host memory that is no Buffer, if this is the host; negative bytes give it back.
  void count_host_bytes(Index bytes) { memory_.add(on_host() ? bytes : 0); }
  /// The entries are not initialized. Throws MemoryError beyond the limit.
  Buffer allocate(ElementType type, Index rows, Index cols);
  Buffer zeros(ElementType type, Index rows, Index cols);
  /// A copy of a matrix that is in the backend's memory, cast to `type`.
  Buffer copy(MatrixView in, ElementType type);

 private:
  friend struct Buffer::Release;

  Backend& backend_;
  CostModel costs_;
  Capabilities capabilities_;
  Collectives ranks_;
  int threads_;
  StageTimer timer_;
  MemoryMeter memory_;
  MemoryMeter* outer_meter_;  // that of a call whose progress callback has started this one
  Index least_limit_;
  std::unique_ptr<Backend> host_backend_;
  std::unique_ptr<Workspace> host_;
};

}  // namespace gpupca::detail
