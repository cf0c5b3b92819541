#pragma once

#include <cstdint>

#include "core/base/detail.hpp"

namespace gpupca::detail {

/// SplitMix64: the same numbers from a seed with every compiler and backend.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Uniform in [-1, 1).
  double next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return static_cast<double>((bits ^ (bits >> 31U)) >> 11U) * 0x1p-52 - 1;
  }

 private:
  std::uint64_t state_;
};

}  // namespace gpupca::detail
