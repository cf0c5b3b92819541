// What all kernels share. Included once per instruction set.

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::ScalableTag<std::int32_t>;
using Words = hn::Vec<WordTag>;

// A tile of sums fills three quarters of the vector registers: 32 of them, or 16.
inline constexpr Index kTileVectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 8 : 4;
inline constexpr Index kTileSpan = 3;

inline constexpr int kToFirstLevel = 3;
inline constexpr int kToSecondLevel = 2;

/// The address may lie outside the array, so it is computed as an integer.
template <int kCache = kToFirstLevel, class T>
HWY_INLINE void prefetch(const T* base, Index offset) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, kCache);
}
