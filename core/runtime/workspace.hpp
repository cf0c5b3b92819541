#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "core/backend/backend.hpp"
#include "core/base/table.hpp"
#include "core/runtime/collectives.hpp"
#include "gpupca/matrix.hpp"
#include "gpupca/report.hpp"

namespace gpupca::detail {

class Workspace;

/// A matrix in a backend's memory, counted against its job's limit. It must not outlive the job.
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

/// The caller's matrix where the backend can read it: the matrix itself, or a copy on the device.
struct Resident {
  Buffer copy;
  MatrixView view;

  MutableView writable;  ///< the copy, if any
};

/// One call of the library on one backend: its memory, transfers, progress and clock.
class Workspace {
 public:
  /// With several ranks, all must make their jobs at the same point.
  Workspace(Backend& backend, const ContextOptions& options,
            const Collectives& ranks = Collectives());
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { backend_.count_scratch_in(outer_meter_); }

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] const Rates& rates() const { return rates_; }
  [[nodiscard]] bool on_host() const { return rates_.upload == 0; }
  /// Whether the backend reads this view where it lies.
  [[nodiscard]] bool can_read(MatrixView view) const {
    return on_host() || view.memory == Memory::device;
  }
  [[nodiscard]] Index memory_limit() const { return memory_.limit; }
  [[nodiscard]] const Collectives& ranks() const { return ranks_; }
  [[nodiscard]] Index least_memory_limit() const { return least_limit_; }  ///< of any rank
  [[nodiscard]] Index peak_bytes() const { return memory_.peak(); }

  /// Not initialized. Throws MemoryError beyond the limit.
  Buffer allocate(ElementType type, Index rows, Index cols);
  Buffer zeros(ElementType type, Index rows, Index cols);
  /// A copy of a matrix that is in the backend's memory, cast to `type`.
  Buffer copy(MatrixView in, ElementType type);

  /// Room for a copy of the caller's matrix, in its layout.
  Resident room_for(MatrixView like);
  Resident resident(MatrixView callers);
  /// Backend::convert, of raw data wherever it lies.
  void convert(const Centered& in, MutableView out);
  /// Copies from and to the caller's memory, in any layout, casting to real types.
  void write(MatrixView callers, MutableView out);
  void read(MatrixView in, MutableView callers);
  Buffer send(MatrixView callers, ElementType type);
  /// A copy on the host of a matrix anywhere.
  Table fetch(MatrixView in);
  void fetch(MatrixView in, MutableView host);

  /// Adds the other ranks' real matrices to this one; only the lower triangle if `symmetric`.
  void sum_over_ranks(MutableView matrix, bool symmetric = false);
  /// A copy of the matrix that `root` passes.
  Buffer copy_from_rank(MatrixView matrix, int root = 0);

  /// Ends the stage before, if any. Stages of one name add up.
  void begin_stage(std::string_view name);
  /// Tells the callback, and throws Cancelled if it says so.
  void report_progress(double fraction);
  void repeat_progress() { report_progress(fraction_); }
  std::vector<StageTime> finish_stages();

 private:
  friend struct Buffer::Release;
  using Clock = std::chrono::steady_clock;

  void end_stage();

  Backend& backend_;
  Rates rates_;
  std::function<bool(const Progress&)> progress_;
  Collectives ranks_;
  MemoryMeter memory_;
  MemoryMeter* outer_meter_;  // of a job whose progress callback has started this one
  Index least_limit_;
  std::string_view stage_;
  double fraction_ = 0;
  Clock::time_point stage_start_;
  std::vector<StageTime> stages_;
};

}  // namespace gpupca::detail
