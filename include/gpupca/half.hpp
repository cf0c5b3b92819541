#pragma once

/// Floating-point numbers of 16 bits. Each has the layout of its namesakes in CUDA, Eigen and
/// PyTorch.

#include <bit>
#include <cstdint>

namespace gpupca {

/// IEEE 754 half precision: 5 bits of exponent and 10 of fraction.
struct Float16 {
  Float16() = default;
  /// The nearest one, with ties to even.
  constexpr explicit Float16(float value) : bits(0) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = all & 0x7fffffffU;
    std::uint32_t rounded = (size - 0x38000000U + 0xfffU + (size >> 13U & 1U)) >> 13U;
    // Adding 0.5 rounds to a multiple of 2^-24, the spacing of the subnormal numbers.
    if (size < 0x38800000U)
      rounded = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000U;
    if (size >= 0x47800000U) rounded = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
    bits = static_cast<std::uint16_t>(rounded | (all >> 16U & 0x8000U));
  }

  /// Without a branch, so that loops vectorize, and without a subnormal float, which would be slow.
  constexpr operator float() const {
    const std::uint32_t size = (bits & 0x7fffU) << 13U;
    const std::uint32_t special = size >= 0x0f800000U ? 0x38000000U : 0U;
    // A subnormal number gets a leading 1, which is then subtracted.
    const std::uint32_t lead = size < 0x00800000U ? 0x38800000U : 0U;
    const float value =
        std::bit_cast<float>(size + special + (lead | 0x38000000U)) - std::bit_cast<float>(lead);
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (bits & 0x8000U) << 16U);
  }

  std::uint16_t bits;
};

/// The upper half of a float: 8 bits of exponent and 7 of fraction.
struct BFloat16 {
  BFloat16() = default;
  /// The nearest one, with ties to even.
  constexpr explicit BFloat16(float value) : bits(0x7fc0) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    if ((all & 0x7fffffffU) <= 0x7f800000U)
      bits = static_cast<std::uint16_t>((all + 0x7fffU + (all >> 16U & 1U)) >> 16U);
  }

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

  std::uint16_t bits;
};

}  // namespace gpupca
