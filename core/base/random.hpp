#pragma once

#include <cstdint>

#include "core/base/detail.hpp"

namespace gpupca::detail {

/// SplitMix64: the same numbers from a seed with every compiler and backend.
class Random {
 public:
  constexpr explicit Random(std::uint64_t seed) : state_(seed) {}

  constexpr std::uint64_t next_bits() {
    std::uint64_t bits = state_ += kIncrement;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }
  /// Uniform in [-1, 1).
  constexpr double next() { return static_cast<double>(next_bits() >> 11U) * 0x1p-52 - 1; }
  /// This generator as it will be after so many numbers.
  [[nodiscard]] constexpr Random after(std::uint64_t draws) const {
    return Random(state_ + draws * kIncrement);
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15U;

  std::uint64_t state_;
};

}  // namespace gpupca::detail
