#pragma once

#include "cuda/checks.hpp"

namespace gpupca::detail::cuda {

/// Device memory in the order of one stream. What is released stays with the pool, which is
/// private: the process's default pool keeps its settings.
class Pool {
 public:
  Pool(int device, cudaStream_t stream);

  void* allocate(Index bytes);
  void release(void* memory) noexcept;
  /// What the device has free, and what the pool holds unused.
  [[nodiscard]] Index free_bytes() const;

 private:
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
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { pool_.release(view_.data); }

  [[nodiscard]] MutableView view() const { return view_; }
  [[nodiscard]] void* data() const { return view_.data; }

 private:
  Pool& pool_;
  MutableView view_;
};

}  // namespace gpupca::detail::cuda
