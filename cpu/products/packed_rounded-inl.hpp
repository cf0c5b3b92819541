// The product of floats that are rounded to 16-bit integers. Included once per instruction set.
//
// Each column of a strip has its own step, which the strip's first line holds. A word is a float
// only in name: its bits are two multiples of that step.

template <bool kVnni>
struct PackedRounded {
  using Word = float;
  using Tag = hn::ScalableTag<float>;
  using Register = hn::Vec<Tag>;
  static constexpr Index kWidth = hn::MaxLanes(Tag());
  static constexpr bool kHasSteps = true;

  static HWY_INLINE Register as_column(Register words) { return words; }

  static HWY_INLINE Register add_products(Register sum, Register columns, Register row) {
    return add_pair_products<kVnni>(sum, columns, row);
  }

  static HWY_INLINE Register scaled(Register sum, float row_step, Register column_steps) {
    const Register exact = hn::ConvertTo(Tag(), hn::BitCast(WordTag(), sum));
    return hn::Mul(hn::Mul(exact, hn::Set(Tag(), row_step)), column_steps);
  }

  /// The finest steps for which a column's integers fit 16 bits and have a norm below 2^15.5. By
  /// the Cauchy-Schwarz inequality, no sum of their products then leaves int32.
  static HWY_INLINE Register steps_of(const std::array<Rows<const float>, 2>& halves) {
    Register squares = hn::Zero(Tag());
    Register largest = hn::Zero(Tag());
    for (const Rows<const float>& half : halves) {
      for (Index i = 0; i < half.count; ++i) {
        const Register line = hn::Load(Tag(), half[i]);
        squares = hn::MulAdd(line, line, squares);
        largest = hn::Max(largest, hn::Abs(line));
      }
    }
    const Register step = hn::Max(hn::Mul(hn::Sqrt(squares), hn::Set(Tag(), 1.0F / 46300)),
                                  hn::Mul(largest, hn::Set(Tag(), 1.0F / 32760)));
    return hn::Max(step, hn::Set(Tag(), 0x1p-60F));
  }

  // Stochastic rounding: floor(x / step + u), with u uniform in [0, 1) from a xorshift generator in
  // each lane. The errors then have mean 0 and are independent, whatever the data.
  static float round(const std::array<Rows<const float>, 2>& halves, Random random, float* strip) {
    const hn::RebindToUnsigned<Tag> bits;
    HWY_ALIGN std::uint32_t seeds[kWidth];
    for (std::uint32_t& seed : seeds)
      seed = static_cast<std::uint32_t>((random.next() + 1) * 0x1p31) | 1U;
    auto state = hn::Load(bits, seeds);
    const Register steps = steps_of(halves);
    hn::Store(steps, Tag(), strip);
    const Register scale = hn::Div(hn::Set(Tag(), 0x1p16F), steps);
    const auto fixed_point = [&](const Rows<const float>& half, Index i) HWY_ATTR {
      const Register line = i < half.count ? hn::Load(Tag(), half[i]) : hn::Zero(Tag());
      return hn::BitCast(bits, hn::NearestInt(hn::Mul(line, scale)));
    };
    const auto low_half = hn::Set(bits, 0xffffU);
    for (Index i = 0; i < halves[0].count; ++i) {
      state = hn::Xor(state, hn::ShiftLeft<13>(state));
      state = hn::Xor(state, hn::ShiftRight<17>(state));
      state = hn::Xor(state, hn::ShiftLeft<5>(state));
      const auto first = hn::Add(fixed_point(halves[0], i), hn::And(state, low_half));
      const auto second = hn::Add(fixed_point(halves[1], i), hn::ShiftRight<16>(state));
      const auto words = hn::Or(hn::ShiftRight<16>(first), hn::AndNot(low_half, second));
      hn::Store(hn::BitCast(Tag(), words), Tag(), strip + (i + 1) * kWidth);
    }
    return hn::GetLane(hn::MaxOfLanes(Tag(), steps));
  }

  static RoundedKernels kernels() {
    return {{kWidth, 2, nullptr, Packed<PackedRounded>::multiply}, round};
  }
};
