#pragma once

// The instruction sets that Highway compiles the kernels for. It must come before Highway's
// headers.

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE

/// The address of `function` as compiled for a Highway target, or null if it was not.
#define GPUPCA_FOR_TARGET(target, function)           \
  ((target) == HWY_AVX3   ? HWY_CHOOSE_AVX3(function) \
   : (target) == HWY_AVX2 ? HWY_CHOOSE_AVX2(function) \
   : (target) == HWY_NEON ? HWY_CHOOSE_NEON(function) \
                          : HWY_CHOOSE_FALLBACK(function))

#define GPUPCA_UNROLL _Pragma("GCC unroll 8")
