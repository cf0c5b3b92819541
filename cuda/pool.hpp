#pragma once

#include "core/base/memory_meter.hpp"
#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

/// Device memory in the order of one stream. What is released stays with the pool until it is
/// trimmed. The pool is private: the process's default pool keeps its settings.
class Pool {
 public:
  Pool(int device, cudaStream_t stream, MemoryMeter* const& meter);

  void* allocate(Index bytes);
  void release(void* memory) noexcept;
  /// What the device has free, and what the pool holds unused.
  [[nodiscard]] Index free_bytes() const;
  /// Gives what it holds unused back to the device, but for `spare` bytes.
  void trim(Index spare) noexcept;

  /// Where Scratch is counted, if anywhere.
  [[nodiscard]] MemoryMeter* meter() const { return meter_; }
  /// The bytes that a temporary may take within the call's limit, up to `wanted`.
  [[nodiscard]] Index budget(Index wanted) const {
    return meter_ == nullptr ? wanted : std::min(wanted, meter_->available());
  }

 private:
  [[nodiscard]] Index attribute(cudaMemPoolAttr which) const noexcept;

  MemoryMeter* const& meter_;  // the backend's
  cudaStream_t stream_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;  // null on a device without pools
};

/// A temporary matrix without gaps, not initialized.
class Scratch {
 public:
  Scratch(Pool& pool, ElementType type, Index rows, Index cols)
      : pool_(pool),
        view_{
            pool.allocate(rows * cols * size_of(type)), type, rows, cols, cols, 1, Memory::device} {
    count(1);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    pool_.release(view_.data);
    count(-1);
  }

  [[nodiscard]] MutableView view() const { return view_; }
  [[nodiscard]] void* data() const { return view_.data; }

 private:
  void count(Index sign) const {
    if (pool_.meter() != nullptr)
      pool_.meter()->add(sign * view_.rows * view_.cols * size_of(view_.type));
  }

  Pool& pool_;
  MutableView view_;
};

}  // namespace gpupca::detail::cuda
