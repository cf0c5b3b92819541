// Highway includes this file again for each instruction set.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/arithmetic.hpp"
#include "cpu/kernels.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/products/thin_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpupca::detail::cpu::HWY_NAMESPACE {

#include "cpu/tiles-inl.hpp"

#if HWY_TARGET != HWY_SCALAR
#include "cpu/products/integer-inl.hpp"
#endif

#include "cpu/products/sparse-inl.hpp"
#include "cpu/products/thin-inl.hpp"

void set_thin(Kernels& kernels) {
  kernels.sparse_gemm = sparse_gemm;
  kernels.floats = Thin<RealOps<float>>::kernels();
  kernels.doubles = Thin<RealOps<double>>::kernels();
  kernels.shorts = Thin<RealOps<float, std::uint16_t>>::kernels();
  kernels.widened_floats = Thin<RealOps<double, float>>::kernels();
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  kernels.bytes = Thin<ByteOps<false>>::kernels();
  kernels.quantize = quantize;
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if (kernels.has_dot_products) kernels.bytes = Thin<ByteOps<true>>::kernels();
#endif
}

}  // namespace gpupca::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpupca::detail::cpu {

void set_thin_kernels(std::int64_t target, Kernels& kernels) {
  GPUPCA_FOR_TARGET(target, set_thin)(kernels);
}

}  // namespace gpupca::detail::cpu
#endif
