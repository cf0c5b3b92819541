// Highway includes this file again for each instruction set.

#include "cpu/eigh/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/arithmetic.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/eigh/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpupca::detail::cpu::HWY_NAMESPACE {

#include "cpu/tiles-inl.hpp"

#include "cpu/eigh/householder-inl.hpp"
#include "cpu/eigh/tridiagonal-inl.hpp"

#include "cpu/eigh/back_transform-inl.hpp"

template <class T>
ReductionKernels<T> reduction_kernels() {
  return {Householder<T>::reflect, Householder<T>::sweep,     Householder<T>::conclude,
          Householder<T>::chase,   BackTransform<T>::prepare, BackTransform<T>::back_transform};
}

EighKernels make_eigh_kernels() {
  return {{reduction_kernels<float>(), reduction_kernels<double>()}, Twisted::pairs};
}

}  // namespace gpupca::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpupca::detail::cpu {

EighKernels eigh_kernels(std::int64_t target) {
  return GPUPCA_FOR_TARGET(target, make_eigh_kernels)();
}

}  // namespace gpupca::detail::cpu
#endif
