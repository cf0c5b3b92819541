#pragma once

#include <algorithm>
#include <atomic>

#include "core/base/detail.hpp"
#include "gpupca/view.hpp"

namespace gpupca::detail {

/// Counts the bytes that one call of the library holds. Any thread may add to it.
class MemoryMeter {
 public:
  /// `bytes` is negative for memory that is given back.
  void add(Index bytes) {
    const Index now = live_ += bytes;
    for (Index peak = peak_; now > peak && !peak_.compare_exchange_weak(peak, now);) {
    }
  }

  [[nodiscard]] Index live() const { return live_; }
  [[nodiscard]] Index peak() const { return peak_; }
  [[nodiscard]] Index available() const { return std::max<Index>(0, limit - live_); }

  Index limit = 0;

 private:
  std::atomic<Index> live_ = 0;
  std::atomic<Index> peak_ = 0;
};

}  // namespace gpupca::detail
