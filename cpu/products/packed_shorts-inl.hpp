// The product of numbers that are rounded to 16-bit integers, two to a word. Included once per
// instruction set.

template <bool kDot>
struct PackedShorts {
  using Word = std::int32_t;
  using Tag = hn::ScalableTag<float>;
  using Floats = hn::Vec<Tag>;
  static constexpr Index kWidth = hn::MaxLanes(Tag());
  static constexpr Index kPiece = 2 * kWidth * (kPackedGroups + kWidth);

  static HWY_INLINE Words as_column(Words words) { return words; }
  static HWY_INLINE Words add_products(Words sum, Words columns, Words row) {
    return add_pair_products<kDot>(sum, columns, row);
  }

  /// Rounds x to floor(x + u). With random numbers, u is uniform in [0, 1), from a xorshift
  /// generator in each lane: the errors then have mean 0 and are independent, whatever the data.
  /// Without, u is 1/2.
  struct Rounder {
    using Bits = hn::RebindToUnsigned<Tag>;

    HWY_INLINE explicit Rounder(std::optional<Random> random) : is_random(random.has_value()) {
      HWY_ALIGN std::uint32_t seeds[kWidth];
      for (std::uint32_t& seed : seeds)
        seed = random ? static_cast<std::uint32_t>((random->next() + 1) * 0x1p31) | 1U : 0x80008000;
      state = hn::Load(Bits(), seeds);
      largest = hn::Zero(Tag());
    }

    /// Joins the two, and adds their squares to `squares`.
    HWY_INLINE Words words(Floats low, Floats high, Floats& squares) {
      squares = hn::Add(squares, hn::MulAdd(low, low, hn::Mul(high, high)));
      largest = hn::Max(largest, hn::Max(hn::Abs(low), hn::Abs(high)));
      if (is_random) {
        state = hn::Xor(state, hn::ShiftLeft<13>(state));
        state = hn::Xor(state, hn::ShiftRight<17>(state));
        state = hn::Xor(state, hn::ShiftLeft<5>(state));
      }
      const auto fixed_point = [](Floats x) HWY_ATTR {
        return hn::BitCast(Bits(), hn::NearestInt(hn::Mul(x, hn::Set(Tag(), 0x1p16F))));
      };
      const auto low_half = hn::Set(Bits(), 0xffffU);
      const auto first = hn::Add(fixed_point(low), hn::And(state, low_half));
      const auto second = hn::Add(fixed_point(high), hn::ShiftRight<16>(state));
      return hn::BitCast(WordTag(),
                         hn::Or(hn::ShiftRight<16>(first), hn::AndNot(low_half, second)));
    }

    bool is_random;
    hn::Vec<Bits> state;
    Floats largest;
  };

  /// A word joins rows i and i + groups. Returns the columns' largest sum of squares.
  static HWY_INLINE float round_columns(const Centered& a, Rounder& rounder, Word* strips) {
    HWY_ALIGN float piece[kPiece];
    HWY_ALIGN Word words[kWidth][kPackedGroups + kWidth];
    const Index groups = divide_up(a.rows(), 2);
    const Index stride = kPiece / kWidth;
    float largest = 0;
    std::fill_n(piece, kPiece, 0.0F);
    for (Index col = 0; col < a.cols(); col += kWidth) {
      const Index count = std::min(kWidth, a.cols() - col);
      fetch_rows(a.raw.transposed(), col + kWidth, kWidth);
      convert(a.col_range(col, count).transposed(), strided(piece, count, a.rows(), stride, 1));
      for (Index j = 0; j < kWidth; ++j) {
        const float* column = piece + j * stride;
        Floats squares = hn::Zero(Tag());
        for (Index g = 0; g < groups; g += kWidth) {
          hn::Store(rounder.words(hn::Load(Tag(), column + g),
                                  hn::LoadU(Tag(), column + groups + g), squares),
                    WordTag(), words[j] + g);
        }
        largest = std::max(largest, hn::GetLane(hn::SumOfLanes(Tag(), squares)));
      }
      transpose_words<Word, kWidth>(words, sizeof(words[0]), groups,
                                    strips + col * (groups + 1) + kWidth);
    }
    return largest;
  }

  /// The same, where a word joins two successive rows.
  static HWY_INLINE float round_rows(const Centered& a, Rounder& rounder, Word* strips) {
    constexpr Index kMostCols = kPiece / 8 / kWidth * kWidth;
    HWY_ALIGN float piece[kPiece];
    HWY_ALIGN float sums[kMostCols];
    const Index groups = divide_up(a.rows(), 2);
    const Index width = round_up(divide_up(a.cols(), divide_up(a.cols(), kMostCols)), kWidth);
    const Index height = kPiece / width / 2 * 2;
    Floats largest = hn::Zero(Tag());
    for (Index col = 0; col < a.cols(); col += width) {
      const Index cols = std::min(width, a.cols() - col);
      std::fill_n(piece, kPiece, 0.0F);
      std::fill_n(sums, width, 0.0F);
      for (Index row = 0; row < a.rows(); row += height) {
        const Index rows = std::min(height, a.rows() - row);
        if (width < a.cols()) fetch_rows(a.raw.col_range(col, cols), row + height, height);
        convert(a.row_range(row, rows).col_range(col, cols), strided(piece, rows, cols, width, 1));
        if (rows % 2 == 1) std::fill_n(piece + rows * width, width, 0.0F);
        for (Index j = 0; j < cols; j += kWidth) {
          Word* line = strips + (col + j) * (groups + 1) + (1 + row / 2) * kWidth;
          Floats squares = hn::Load(Tag(), sums + j);
          for (Index i = 0; i < rows; i += 2, line += kWidth) {
            const float* pair = piece + i * width + j;
            hn::Store(rounder.words(hn::Load(Tag(), pair), hn::Load(Tag(), pair + width), squares),
                      WordTag(), line);
          }
          hn::Store(squares, Tag(), sums + j);
          largest = hn::Max(largest, squares);
        }
      }
    }
    return hn::GetLane(hn::MaxOfLanes(Tag(), largest));
  }

  static float round(const Centered& a, std::optional<Random> random, Word* strips) {
    for (Index col = 0; col < a.cols(); col += kWidth)
      std::fill_n(strips + col * (divide_up(a.rows(), 2) + 1), kWidth, 0);
    Rounder rounder(random);
    const float squares =
        lies_by_columns(a.raw) ? round_columns(a, rounder, strips) : round_rows(a, rounder, strips);
    const bool fits = hn::AllTrue(Tag(), hn::Lt(rounder.largest, hn::Set(Tag(), 32767)));
    return fits ? std::sqrt(squares) : HUGE_VALF;
  }

  static ShortKernels kernels() {
    return {{kWidth, 2, nullptr, Packed<PackedShorts, double>::multiply}, round};
  }
};
