// Integer multiply-add instructions. Included once per instruction set.
//
// `kDot` selects the dot-product instructions: VNNI with AVX-512, AVX-VNNI with AVX2, and sdot on
// Arm. Highway 1.0 has no operation for them; select_kernels tests the processor for each.

#undef GPUPCA_DOT
#if HWY_TARGET == HWY_AVX3
#define GPUPCA_DOT(name, sum, a, b) \
  asm(name " %2, %1, %0" : "+v"((sum).raw) : "v"((a).raw), "v"((b).raw))
#elif HWY_TARGET == HWY_AVX2
#define GPUPCA_DOT(name, sum, a, b) \
  asm("%{vex%} " name " %2, %1, %0" : "+x"((sum).raw) : "x"((a).raw), "x"((b).raw))
#endif

/// Whether add_quad_products takes its first factor as unsigned.
inline constexpr bool kQuadsAreMixed = HWY_TARGET != HWY_NEON;

/// Adds to each 32-bit lane the products of its two signed 16-bit halves in `a` and `b`.
template <bool kDot>
HWY_INLINE Words add_pair_products(Words sum, Words a, Words b) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (kDot) {
    GPUPCA_DOT("vpdpwssd", sum, a, b);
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

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
/// Adds to each lane the products of its four bytes in `a` and its four signed bytes in `b`.
HWY_INLINE Words add_quad_products(Words sum, Words a, Words b) {
#if HWY_TARGET == HWY_NEON
  asm(".arch armv8.2-a+crypto+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
      : "+w"(sum.raw)
      : "w"(a.raw), "w"(b.raw));
#else
  GPUPCA_DOT("vpdpbusd", sum, a, b);
#endif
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
