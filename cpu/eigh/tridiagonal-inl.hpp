// Eigenpairs of a tridiagonal matrix, one in each lane. Included once per instruction set.
// Bisection finds each value, and a twisted factorization its vector.

struct Twisted {
  using Tag = hn::ScalableTag<double>;
  using Register = hn::Vec<Tag>;
  static constexpr Index kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE Register repeated(double value) { return hn::Set(Tag(), value); }

  /// The registers of values that are bisected side by side, since each step waits for the last.
  static constexpr Index kChains = 3;

  /// The eigenvalues below each x: the changes of sign along the leading minors of T - x.
  static HWY_INLINE void count_below(const FactoredTridiagonal& t, const Register* x,
                                     Register* counts) {
    const hn::RebindToUnsigned<Tag> bits;
    hn::Vec<decltype(bits)> changes[kChains];
    Register before[kChains];
    Register minor[kChains];
    for (Index c = 0; c < kChains; ++c) {
      changes[c] = hn::Zero(bits);
      before[c] = hn::Zero(Tag());
      minor[c] = repeated(1);
    }
    for (Index first = 0; first < t.order; first += 8) {
      for (Index i = first; i < std::min(first + 8, t.order); ++i) {
        GPUPCA_UNROLL
        for (Index c = 0; c < kChains; ++c) {
          const Register next = hn::MulSub(hn::Sub(repeated(t.diagonal[i]), x[c]), minor[c],
                                           hn::Mul(repeated(t.squares[i]), before[c]));
          changes[c] =
              hn::Add(changes[c], hn::ShiftRight<63>(hn::BitCast(bits, hn::Xor(next, minor[c]))));
          before[c] = minor[c];
          minor[c] = next;
        }
      }
      GPUPCA_UNROLL
      for (Index c = 0; c < kChains; ++c) {
        // The power of two that takes the larger of the two back to about 1.
        const auto exponent =
            hn::And(hn::BitCast(bits, hn::Max(hn::Abs(before[c]), hn::Abs(minor[c]))),
                    hn::Set(bits, 0x7ffULL << 52U));
        const Register scale =
            hn::BitCast(Tag(), hn::Sub(hn::Set(bits, 0x7feULL << 52U), exponent));
        before[c] = hn::Mul(before[c], scale);
        minor[c] = hn::Mul(minor[c], scale);
      }
    }
    for (Index c = 0; c < kChains; ++c) {
      counts[c] =
          hn::Sub(hn::BitCast(Tag(), hn::Or(changes[c], hn::BitCast(bits, repeated(0x1p52)))),
                  repeated(0x1p52));
    }
  }

  /// Sets kChains registers to the `count` eigenvalues from the `first` largest on.
  static HWY_INLINE void bisect(const FactoredTridiagonal& t, Index first, Index count,
                                Register* x) {
    Register below[kChains];
    for (Index c = 0; c < kChains; ++c) {
      below[c] =
          hn::Sub(repeated(to_double(t.order - 1 - first)),
                  hn::Min(hn::Iota(Tag(), to_double(c * kLanes)), repeated(to_double(count - 1))));
      x[c] = repeated(4);
    }
    for (double step = 2; step > 0x1p-51; step /= 2) {
      Register counts[kChains];
      count_below(t, x, counts);
      for (Index c = 0; c < kChains; ++c)
        x[c] = hn::Add(
            x[c], hn::IfThenElse(hn::Gt(counts[c], below[c]), repeated(-step), repeated(step)));
      if (hn::AllTrue(Tag(), hn::Gt(x[kChains - 1], repeated(0x1p40 * step)))) break;
    }
  }

  static HWY_INLINE Register not_zero(Register pivot) {
    return hn::IfThenElse(hn::Lt(hn::Abs(pivot), repeated(1e-40)), repeated(1e-40), pivot);
  }

  /// Solves (T - x) z = gamma e_r with z_r = 1, where gamma is least. Moves x to z's Rayleigh
  /// quotient, and returns 1 / |z| and the residual of the x given.
  static HWY_INLINE std::pair<Register, Register> solve(const FactoredTridiagonal& t, Register& x,
                                                        double* work) {
    const Index m = t.order;
    const auto get = [&](Index array, Index i)
                         HWY_ATTR { return hn::Load(Tag(), work + (array * m + i) * kLanes); };
    const auto set = [&](Index array, Index i, Register value)
                         HWY_ATTR { hn::Store(value, Tag(), work + (array * m + i) * kLanes); };
    constexpr Index kVector = 0;  // at first, what the rows above add to gamma
    constexpr Index kBelow = 1;   // the rest of gamma
    constexpr Index kDown = 2;    // off_diagonal[i + 1] over the pivot of row i, from the top
    constexpr Index kUp = 3;      // off_diagonal[i] over the pivot of row i, from the bottom
    // The differential qd transforms, which never subtract x from an entry of T.
    Register above = hn::Zero(Tag());
    Register below = hn::Sub(repeated(t.pivots[m - 1]), x);
    for (Index i = 0, j = m - 1; i < m; ++i, --j) {
      set(kVector, i, above);
      set(kBelow, j, below);
      const Register rest = hn::Sub(above, x);
      const Register down = hn::Div(repeated(1), not_zero(hn::Add(repeated(t.pivots[i]), rest)));
      const Register up = hn::Div(repeated(1), not_zero(hn::Add(repeated(t.coupled[j]), below)));
      set(kDown, i, hn::Mul(repeated(t.off_diagonal[i + 1]), down));
      set(kUp, j, hn::Mul(repeated(t.off_diagonal[j]), up));
      above = hn::Mul(hn::Mul(repeated(t.coupled[i + 1]), rest), down);
      if (j > 0) below = hn::MulSub(hn::Mul(repeated(t.pivots[j - 1]), below), up, x);
    }
    Register gamma = repeated(HUGE_VAL);
    Register twist = hn::Zero(Tag());
    for (Index i = 0; i < m; ++i) {
      const Register here = hn::Add(get(kVector, i), get(kBelow, i));
      const auto less = hn::Lt(hn::Abs(here), hn::Abs(gamma));
      gamma = hn::IfThenElse(less, here, gamma);
      twist = hn::IfThenElse(less, repeated(to_double(i)), twist);
    }
    // Entries that would soon be subnormal, and slow, are dropped.
    const auto next = [&](Register z, Register ratio, Index i) HWY_ATTR {
      const Register entry = hn::Neg(hn::Mul(ratio, z));
      return hn::IfThenElse(hn::Eq(twist, repeated(to_double(i))), repeated(1),
                            hn::IfThenZeroElse(hn::Lt(hn::Abs(entry), repeated(1e-100)), entry));
    };
    Register z = hn::Zero(Tag());
    for (Index i = m; i-- > 0;) set(kVector, i, z = next(z, get(kDown, i), i));
    Register squares = z = hn::Zero(Tag());
    for (Index i = 0; i < m; ++i) {
      z = next(z, get(kUp, i), i);
      const Register entry =
          hn::IfThenElse(hn::Gt(twist, repeated(to_double(i))), get(kVector, i), z);
      set(kVector, i, entry);
      squares = hn::MulAdd(entry, entry, squares);
    }
    x = hn::Add(x, hn::Div(gamma, squares));
    const Register scale = hn::Div(repeated(1), hn::Sqrt(squares));
    return {scale, hn::Abs(hn::Mul(gamma, scale))};
  }

  static bool pairs(const FactoredTridiagonal& t, Index first, double* values, Rows<double> vectors,
                    double* work) {
    // The residual is the error of x, a few eps, times |z|, which is at most the root of the order.
    const double largest_residual =
        (8 + std::sqrt(to_double(t.order))) * std::numeric_limits<double>::epsilon();
    constexpr int kMostRounds = 8;
    Register estimates[kChains];
    for (Index done = 0; done < vectors.count; done += kLanes) {
      const Index count = std::min(kLanes, vectors.count - done);
      const Index chain = done / kLanes % kChains;
      if (chain == 0)
        bisect(t, first + done, std::min(kChains * kLanes, vectors.count - done), estimates);
      Register x = estimates[chain];
      Register scale;
      for (int round = 0;; ++round) {
        if (round == kMostRounds) return false;
        const auto [inverse_length, residual] = solve(t, x, work);
        scale = inverse_length;
        const auto is_small = hn::Le(residual, hn::Mul(repeated(largest_residual), x));
        if (hn::AllTrue(Tag(), hn::And(is_small, hn::Gt(scale, hn::Zero(Tag()))))) break;
      }
      HWY_ALIGN double found[2][kLanes];
      hn::Store(x, Tag(), found[0]);
      hn::Store(scale, Tag(), found[1]);
      for (Index i = 0; i < count; ++i) {
        values[done + i] = found[0][i];
        for (Index j = 0; j < t.order; ++j)
          vectors[done + i][j] = work[j * kLanes + i] * found[1][i];
      }
    }
    return true;
  }
};
