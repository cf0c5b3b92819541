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
#include "cpu/targets.hpp"
#include "gpupca/error.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpupca::detail::cpu::HWY_NAMESPACE {

#include "cpu/tiles-inl.hpp"

#include "cpu/elementwise-inl.hpp"
#include "cpu/products/packed-inl.hpp"
#if HWY_TARGET != HWY_SCALAR
#include "cpu/products/integer-inl.hpp"

#include "cpu/products/packed_bytes-inl.hpp"
#include "cpu/products/packed_shorts-inl.hpp"
#endif

template <bool kDot>
Kernels kernels_named(std::string_view name) {
  Kernels kernels{};
  kernels.name = name;
  kernels.lanes = hn::MaxLanes(WordTag());
  kernels.packed = {PackedReals<float>::kernels(), PackedReals<double>::kernels(), {}};
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  kernels.has_dot_products = kDot;
  std::get<2>(kernels.packed) = PackedBytes<kDot>::kernels();
  kernels.rounded = PackedShorts < kDot && HWY_TARGET != HWY_NEON > ::kernels();
#endif
  kernels.convert = convert;
  kernels.add_moments = add_moments;
  kernels.add_rounding_errors = add_rounding_errors;
  kernels.add_weighted_moments = add_weighted_moments;
  kernels.holds_bytes = holds_bytes;
  kernels.replace_gaps = replace_gaps;
  kernels.center_cross_product = center_cross_product;
  set_thin_kernels(HWY_TARGET, kernels);
  kernels.eigh = eigh_kernels(HWY_TARGET);
  return kernels;
}

Kernels make_kernels(std::string_view name, [[maybe_unused]] bool with_dot_products) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
  if (with_dot_products) return kernels_named<true>(name);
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

bool processor_has_dot_products(std::int64_t target) {
#if HWY_ARCH_X86
  if (target == HWY_AVX3) return __builtin_cpu_supports("avx512vnni");
  std::array<unsigned, 4> words = {};
  __get_cpuid_count(7, 1, words.data(), &words[1], &words[2], &words[3]);
  return target == HWY_AVX2 && (words[0] & (1U << 4U)) != 0;  // AVX-VNNI
#elif HWY_ARCH_ARM_A64
  return target == HWY_NEON && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

Level level(std::string_view name, std::int64_t target, bool with_dot_products = false) {
  const auto make = GPUPCA_FOR_TARGET(target, make_kernels);
  if (make == nullptr || (target != 0 && (hwy::SupportedTargets() & target) == 0) ||
      (with_dot_products && !processor_has_dot_products(target)))
    return {name, std::nullopt};
  return {name, make(name, with_dot_products)};
}

}  // namespace

const Kernels& select_kernels(std::string_view ceiling) {
  static const std::array levels = {level("avx512-vnni", HWY_AVX3, true),
                                    level("avx512", HWY_AVX3),
                                    level("avx2-vnni", HWY_AVX2, true),
                                    level("avx2", HWY_AVX2),
                                    level("neon-dotprod", HWY_NEON, true),
                                    level("neon", HWY_NEON),
                                    level("generic", 0)};
  bool allowed = ceiling.empty();
  for (const Level& candidate : levels) {
    allowed = allowed || candidate.name == ceiling;
    if (allowed && candidate.kernels) return *candidate.kernels;
  }
  throw InputError(
      text("GPUPCA_MAX_ISA is '", ceiling,
           "', not one of avx512-vnni, avx512, avx2-vnni, avx2, neon-dotprod, neon and "
           "generic"));
}

}  // namespace gpupca::detail::cpu
#endif
