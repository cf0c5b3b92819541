// Householder's reduction of a symmetric matrix to a tridiagonal one, and the way back for the
// eigenvectors. Included once per instruction set, by kernels.cpp.

struct Householder {
  using Tag = hn::ScalableTag<double>;
  using Register = hn::Vec<Tag>;
  static constexpr Index kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE Register load(const double* entries) { return hn::Load(Tag(), entries); }
  static HWY_INLINE Register repeated(double value) { return hn::Set(Tag(), value); }
  static HWY_INLINE double total(Register sums) { return hn::GetLane(hn::SumOfLanes(Tag(), sums)); }

  /// In whole registers.
  static HWY_INLINE double dot(const double* a, const double* b, Index count) {
    Register sum = hn::Zero(Tag());
    for (Index j = 0; j < count; j += kLanes) sum = hn::MulAdd(load(a + j), load(b + j), sum);
    return total(sum);
  }

  /// out = entry(j), a register at a time, and 0 from `count` to the end of the block after it.
  template <class Entry>
  static HWY_INLINE void assign(double* out, Index count, const Entry& entry) {
    for (Index j = 0; j < round_up(count + 1, kEighBlock); j += kLanes) {
      const auto kept = hn::FirstN(Tag(), std::max<Index>(count - j, 0));
      hn::Store(hn::IfThenElseZero(kept, entry(j)), Tag(), out + j);
    }
  }

  static std::pair<double, double> reflect(const double* row, Index k, const Reflectors& step) {
    constexpr double kNegligible = 1e-280;
    double* u = step.u;
    const double* v = step.v;
    const double* w = step.w;
    assign(u, k, [&](Index j) HWY_ATTR {
      return hn::NegMulAdd(repeated(v[k]), load(w + j),
                           hn::NegMulAdd(repeated(w[k]), load(v + j), load(row + j)));
    });
    const double diagonal = row[k] - 2 * v[k] * w[k];
    if (k == 0) return {diagonal, 0};
    const double squares = dot(u, u, k);
    const double last = u[k - 1];
    const bool is_done = k == 1 || squares < kNegligible;
    const double beside = is_done ? last : -std::copysign(std::sqrt(squares), last);
    const double scale = is_done ? 0 : 1 / std::sqrt(squares - beside * last);
    u[k - 1] -= beside;
    assign(u, k, [&](Index j) HWY_ATTR { return hn::Mul(repeated(scale), load(u + j)); });
    return {diagonal, beside};
  }

  template <Index kRows>
  static HWY_INLINE void sweep_rows(Rows<double> a, Index first, const Reflectors& step,
                                    double* product) {
    double* u = step.u;
    const double* v = step.v;
    const double* w = step.w;
    Register us[kRows];
    Register vs[kRows];
    Register ws[kRows];
    Register dots[kRows];
    GPUPCA_UNROLL
    for (Index r = 0; r < kRows; ++r) {
      us[r] = repeated(u[first + r]);
      vs[r] = repeated(v[first + r]);
      ws[r] = repeated(w[first + r]);
      dots[r] = hn::Zero(Tag());
    }
    const auto columns = [&](Index j, Register mirrored) HWY_ATTR {
      const Register vj = load(v + j);
      const Register wj = load(w + j);
      Register sum = load(product + j);
      GPUPCA_UNROLL
      for (Index r = 0; r < kRows; ++r) {
        double* slot = a[first + r] + j;
        const Register entries = hn::NegMulAdd(vs[r], wj, hn::NegMulAdd(ws[r], vj, load(slot)));
        hn::Store(entries, Tag(), slot);
        sum = hn::MulAdd(entries, us[r], sum);
        dots[r] = hn::MulAdd(entries, mirrored, dots[r]);
      }
      hn::Store(sum, Tag(), product + j);
    };
    const Index diagonal = first / kEighBlock * kEighBlock;
    for (Index j = 0; j < diagonal; j += kLanes) columns(j, load(u + j));
    for (Index j = diagonal; j < diagonal + kEighBlock; j += kLanes) columns(j, hn::Zero(Tag()));
    if (diagonal == 0) return;
    GPUPCA_UNROLL
    for (Index r = 0; r < kRows; ++r) product[first + r] += total(dots[r]);
  }

  static void sweep(Rows<double> a, Index k, int part, int parts, const Reflectors& step,
                    double* product) {
    constexpr Index kRows = kTileVectors / 2;
    assign(product, k, [](Index) HWY_ATTR { return hn::Zero(Tag()); });
    // Up and down in turn, so that each sweep starts with the rows that are still in the cache.
    const Index blocks = divide_up(divide_up(k, kEighBlock) - part, parts);
    for (Index turn = 0; turn < blocks; ++turn) {
      Index row = ((k % 2 == 0 ? turn : blocks - 1 - turn) * parts + part) * kEighBlock;
      const Index end = std::min(k, row + kEighBlock);
      for (; row + kRows <= end; row += kRows) sweep_rows<kRows>(a, row, step, product);
      for (; row < end; ++row) sweep_rows<1>(a, row, step, product);
    }
  }

  static void conclude(Rows<double> products, Index k, const Reflectors& step) {
    double* u = step.u;
    double* w = step.w;
    assign(w, k, [&](Index j) HWY_ATTR {
      Register sum = load(products[0] + j);
      for (Index part = 1; part < products.count; ++part)
        sum = hn::Add(sum, load(products[part] + j));
      return sum;
    });
    const Register half = repeated(dot(w, u, k) / 2);
    assign(w, k, [&](Index j) HWY_ATTR { return hn::NegMulAdd(half, load(u + j), load(w + j)); });
  }

  /// Applies kCount reflectors from `first` in two sweeps, to vectors that lie in the lanes.
  template <Index kCount, Index kSpan>
  static HWY_INLINE void turn_by(Rows<double> reflectors, Index first, double* lanes) {
    const Index length = first + kCount - 1;
    const double* v[kCount];
    Register weights[kCount][kSpan];
    GPUPCA_UNROLL
    for (Index r = 0; r < kCount; ++r) {
      v[r] = reflectors[first + r];
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) weights[r][s] = hn::Zero(Tag());
    }
    for (Index j = 0; j < length; ++j) {
      Register z[kSpan];
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) z[s] = load(lanes + (j * kSpan + s) * kLanes);
      GPUPCA_UNROLL
      for (Index r = 0; r < kCount; ++r) {
        const Register entry = repeated(v[r][j]);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s) weights[r][s] = hn::MulAdd(entry, z[s], weights[r][s]);
      }
    }
    GPUPCA_UNROLL
    for (Index r = 1; r < kCount; ++r) {
      GPUPCA_UNROLL
      for (Index before = 0; before < r; ++before) {
        const Register overlap = repeated(v[r][reflectors.stride - kEighBlock + before]);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s)
          weights[r][s] = hn::NegMulAdd(overlap, weights[before][s], weights[r][s]);
      }
    }
    for (Index j = 0; j < length; ++j) {
      double* slots = lanes + j * kSpan * kLanes;
      Register z[kSpan];
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) z[s] = load(slots + s * kLanes);
      GPUPCA_UNROLL
      for (Index r = 0; r < kCount; ++r) {
        const Register entry = repeated(v[r][j]);
        if (j % 8 == 0) prefetch(v[r], kCount * reflectors.stride + j);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s) z[s] = hn::NegMulAdd(entry, weights[r][s], z[s]);
      }
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) hn::Store(z[s], Tag(), slots + s * kLanes);
    }
  }

  static constexpr Index kGroup = kTileVectors;

  /// Notes, in the last block of each row, its products with the rows before it in its group.
  static void prepare(Rows<double> reflectors, int part, int parts) {
    for (Index first = part * kGroup; first < reflectors.count; first += parts * kGroup) {
      for (Index k = first; k < std::min(first + kGroup, reflectors.count); ++k) {
        for (Index before = first; before < k; ++before) {
          reflectors[k][reflectors.stride - kEighBlock + before - first] =
              dot(reflectors[k], reflectors[before], k);
        }
      }
    }
  }

  /// For no more vectors than kSpan registers have lanes.
  template <Index kSpan>
  static HWY_NOINLINE void turn_some(Rows<double> reflectors, Rows<double> vectors, double* lanes) {
    constexpr Index kAtOnce = kSpan * kLanes;
    const Index order = reflectors.count;
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < kAtOnce; ++i)
        lanes[j * kAtOnce + i] = vectors[std::min(i, vectors.count - 1)][j];
    }
    Index k = 0;
    for (; k + kGroup <= order; k += kGroup) turn_by<kGroup, kSpan>(reflectors, k, lanes);
    for (; k < order; ++k) turn_by<1, kSpan>(reflectors, k, lanes);
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < vectors.count; ++i) vectors[i][j] = lanes[j * kAtOnce + i];
    }
  }

  static void turn_back(Rows<double> reflectors, Rows<double> vectors, double* lanes) {
    for (Index first = 0; first < vectors.count;) {
      const Index left = vectors.count - first;
      const bool is_wide = left > 4 * kLanes || divide_up(left, kLanes) == kTileSpan;
      const Index count = std::min(left, (is_wide ? kTileSpan : 2) * kLanes);
      (is_wide ? turn_some<kTileSpan>
               : turn_some<2>)(reflectors, {vectors[first], count, vectors.stride}, lanes);
      first += count;
    }
  }
};
