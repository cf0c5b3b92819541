// The exact product of bytes. Included once per instruction set.
//
// Dot-product instructions multiply four bytes in a lane. Without them, bytes are widened to 16
// bits, two to a lane. The instruction between the two, pmaddubsw, saturates and is not used.

template <bool kDot>
struct PackedBytes {
  using Word = std::int32_t;
  static constexpr Index kWidth = hn::MaxLanes(WordTag());
  static constexpr Index kGroup = kDot ? 4 : 2;
  static constexpr int kBits = 32 / kGroup;
  static constexpr bool kIsMixed = kDot && kQuadsAreMixed;

  /// Flips the top bit of each byte: between x and x - 128.
  static HWY_INLINE Words flipped(Words words) {
    return hn::Xor(words, hn::Set(WordTag(), static_cast<std::int32_t>(0x80808080U)));
  }

  static HWY_INLINE Words less_128(Words words) {
    if constexpr (kDot) return flipped(words);
    const hn::Repartition<std::int16_t, WordTag> halves;
    return hn::BitCast(WordTag(), hn::Sub(hn::BitCast(halves, words), hn::Set(halves, 128)));
  }

  static HWY_INLINE Words as_column(Words words) { return kIsMixed ? flipped(words) : words; }

  static HWY_INLINE Words add_products(Words sum, Words columns, Words row) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
    if constexpr (kDot) return add_quad_products(sum, columns, row);
#endif
    return add_pair_products<false>(sum, columns, row);
  }

  static HWY_INLINE std::int32_t word_of(const std::uint8_t* entry, Index stride, Index present) {
    std::uint32_t word = 0;
    for (Index g = 0; g < kGroup; ++g) {
      word |= (g < present ? std::uint32_t{entry[g * stride]} : 128U) << (g * kBits);
    }
    return static_cast<std::int32_t>(word);
  }

  /// Packs the unshifted words of groups [begin, end) of one strip.
  static HWY_INLINE void gather(MatrixView a, Index begin, Index end, std::int32_t* lines) {
    const auto* data = a.at<std::uint8_t>();
    const Index whole = a.cols < kWidth ? begin : std::clamp(a.rows / kGroup, begin, end);
    if (a.col_stride == 1) {
      for (Index g = begin; g < whole; ++g) {
        const std::uint8_t* row = data + g * kGroup * a.row_stride;
        Words words = widen_to_words(row);
        GPUPCA_UNROLL
        for (int r = 1; r < kGroup; ++r) {
          const Words next = widen_to_words(row + r * a.row_stride);
          words = hn::Or(words, hn::ShiftLeftSame(next, r * kBits));
        }
        hn::Store(words, WordTag(), lines + g * kWidth);
      }
    } else if (kDot) {
      transpose_words<Word, kWidth>(data + begin * kGroup, a.col_stride, whole - begin,
                                    lines + begin * kWidth);
    } else {
      for (Index j = 0; j < a.cols; ++j) {
        const std::uint8_t* column = data + j * a.col_stride;
        for (Index g = begin; g < whole; ++g) {
          lines[g * kWidth + j] = word_of(column + g * kGroup, 1, kGroup);
        }
      }
    }
    for (Index g = whole; g < end; ++g) {
      for (Index j = 0; j < kWidth; ++j) {
        const Index present = j < a.cols ? a.rows - g * kGroup : 0;
        const std::uint8_t* entry = present > 0 ? a.at<std::uint8_t>(g * kGroup, j) : data;
        lines[g * kWidth + j] = word_of(entry, a.row_stride, present);
      }
    }
  }

  static void pack(const Centered& bytes, Index groups, std::int32_t* strips) {
    const MatrixView a = bytes.raw;
    const Index strip_count = divide_up(a.cols, kWidth);
    const Index strip_size = (groups + 1) * kWidth;
    // Few rows at a time if they are contiguous, so that each cache line is read once.
    const Index batch = a.col_stride == 1 ? 4 : groups;
    for (Index begin = 0; begin < groups; begin += batch) {
      const Index end = std::min(groups, begin + batch);
      for (Index s = 0; s < strip_count; ++s) {
        std::int32_t* start = strips + s * strip_size;
        std::int32_t* lines = start + kWidth;
        gather(a.col_range(s * kWidth, std::min(kWidth, a.cols - s * kWidth)), begin, end, lines);
        // VNNI takes one factor unsigned, 128 too large; the starting value takes that back.
        Words excess = hn::Zero(WordTag());
        for (Index g = begin; g < end; ++g) {
          const Words words = less_128(hn::Load(WordTag(), lines + g * kWidth));
          hn::Store(words, WordTag(), lines + g * kWidth);
          if constexpr (kIsMixed)
            excess = add_products(excess, flipped(hn::Zero(WordTag())), words);
        }
        const Words before = begin == 0 ? hn::Zero(WordTag()) : hn::Load(WordTag(), start);
        hn::Store(hn::Sub(before, excess), WordTag(), start);
      }
    }
  }

  static PackedKernels<std::int32_t> kernels() {
    return {kWidth, kGroup, pack, Packed<PackedBytes>::multiply};
  }
};
