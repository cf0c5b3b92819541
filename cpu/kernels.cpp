// Highway includes this file again for each instruction set; select_kernels picks one at run time.

#include "cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/backend/backend.hpp"
#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"

#ifndef GPUPCA_UNROLL
#define GPUPCA_UNROLL _Pragma("GCC unroll 8")
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpupca::detail::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::ScalableTag<std::int32_t>;
using Words = hn::Vec<WordTag>;

// A tile of sums fills three quarters of the vector registers: 32 of them, or 16.
inline constexpr Index kTileVectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 8 : 4;
inline constexpr Index kTileSpan = 3;

/// The address may lie outside the array, so it is computed as an integer.
template <class T>
HWY_INLINE void prefetch(const T* base, Index offset) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

#include "cpu/elementwise-inl.hpp"
#include "cpu/products/packed-inl.hpp"
#if HWY_TARGET != HWY_SCALAR
#include "cpu/products/integer-inl.hpp"

#include "cpu/products/packed_bytes-inl.hpp"
#include "cpu/products/packed_rounded-inl.hpp"
#endif
#include "cpu/eigh/householder-inl.hpp"
#include "cpu/eigh/tridiagonal-inl.hpp"
#include "cpu/products/thin-inl.hpp"

#include "cpu/eigh/back_transform-inl.hpp"

template <bool kVnni>
Kernels kernels_named(std::string_view name) {
  Kernels kernels{};
  kernels.name = name;
  kernels.lanes = hn::MaxLanes(WordTag());
  kernels.floats = Thin<RealOps<float>>::kernels();
  kernels.doubles = Thin<RealOps<double>>::kernels();
  kernels.shorts = Thin<RealOps<float, std::uint16_t>>::kernels();
  kernels.widened_floats = Thin<RealOps<double, float>>::kernels();
  kernels.packed = {PackedReals<float>::kernels(), PackedReals<double>::kernels(), {}};
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  kernels.has_vnni = kVnni;
  kernels.bytes = Thin<ByteOps<kVnni>>::kernels();
  std::get<2>(kernels.packed) = PackedBytes<kVnni>::kernels();
  kernels.rounded = PackedRounded<kVnni>::kernels();
  kernels.quantize = quantize;
#endif
  kernels.convert = convert;
  kernels.add_moments = add_moments;
  kernels.holds_bytes = holds_bytes;
  kernels.center_cross_product = center_cross_product;
  kernels.eigh = {
      Householder::reflect, Householder::sweep,     Householder::conclude,        Twisted::pairs,
      Householder::chase,   BackTransform::prepare, BackTransform::back_transform};
  return kernels;
}

Kernels make_kernels(std::string_view name, [[maybe_unused]] bool vnni) {
#if HWY_TARGET == HWY_AVX3
  if (vnni) return kernels_named<true>(name);
#endif
  return kernels_named<false>(name);
}

}  // namespace gpupca::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpupca::detail::cpu {
namespace {

struct Level {
  std::string_view name;
  std::optional<Kernels> kernels;  // unset where the build or the processor lacks the instructions
};

Level level(std::string_view name, bool supported, Kernels (*make)(std::string_view, bool),
            bool vnni = false) {
  if (!supported || make == nullptr) return {name, std::nullopt};
  return {name, make(name, vnni)};
}

std::array<Level, 5> levels_best_first() {
  const auto has = [targets = hwy::SupportedTargets()](auto one) { return (targets & one) != 0; };
#if HWY_ARCH_X86
  const bool vnni = __builtin_cpu_supports("avx512vnni");
#else
  const bool vnni = false;
#endif
  return {level("avx512-vnni", has(HWY_AVX3) && vnni, HWY_CHOOSE_AVX3(make_kernels), true),
          level("avx512", has(HWY_AVX3), HWY_CHOOSE_AVX3(make_kernels)),
          level("avx2", has(HWY_AVX2), HWY_CHOOSE_AVX2(make_kernels)),
          level("neon", has(HWY_NEON), HWY_CHOOSE_NEON(make_kernels)),
          level("generic", true, HWY_CHOOSE_FALLBACK(make_kernels))};
}

}  // namespace

const Kernels& select_kernels(std::string_view ceiling) {
  static const std::array<Level, 5> levels = levels_best_first();
  bool allowed = ceiling.empty();
  for (const Level& candidate : levels) {
    allowed = allowed || candidate.name == ceiling;
    if (allowed && candidate.kernels) return *candidate.kernels;
  }
  throw InputError(text("GPUPCA_MAX_ISA is '", ceiling,
                        "', not one of avx512-vnni, avx512, avx2, neon and generic"));
}

}  // namespace gpupca::detail::cpu
#endif
