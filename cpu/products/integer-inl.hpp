// Integer multiply-add instructions. Included once per instruction set.

/// Adds to each 32-bit lane the products of its two signed 16-bit halves in `a` and `b`.
template <bool kVnni>
HWY_INLINE Words add_pair_products(Words sum, Words a, Words b) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (kVnni) {
    // Highway 1.0 has no operation for VNNI; select_kernels tests the processor for it.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  } else {
    // As one statement, lest GCC hoist all products of a tile and then spill its sums.
    Words products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+v"(sum.raw), "=&v"(products.raw)
        : "v"(b.raw), "vm"(a.raw));
  }
  return sum;
#else
  const hn::Repartition<std::int16_t, WordTag> halves;
  Words upper = hn::Zero(WordTag());
  const Words lower = hn::ReorderWidenMulAccumulate(
      WordTag(), hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(WordTag()), upper);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(lower, upper));
#endif
}

#if HWY_TARGET == HWY_AVX3
/// Adds to each lane the products of its four unsigned bytes in `a` and signed bytes in `b`.
HWY_INLINE Words add_quad_products(Words sum, Words a, Words b) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
}
#endif

HWY_INLINE Words widen_to_words(const std::uint8_t* bytes) {
  return hn::PromoteTo(WordTag(), hn::LoadU(hn::Rebind<std::uint8_t, WordTag>(), bytes));
}

inline float quantize(float* values, Index count, std::int16_t* multiples) {
  float largest = 0;
#pragma omp simd reduction(max : largest)
  for (Index i = 0; i < count; ++i) {
    const float size = std::abs(values[i]);
    largest = size > largest ? size : largest;
  }
  const float step = std::max(largest / 32767, std::numeric_limits<float>::min());
  const float inverse = 1 / step;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const auto multiple = static_cast<int>(values[i] * inverse + std::copysign(0.5F, values[i]));
    multiples[i] = static_cast<std::int16_t>(multiple);
    values[i] = static_cast<float>(multiple) * step;
  }
  return step;
}
