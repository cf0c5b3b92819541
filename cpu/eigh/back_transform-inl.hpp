// From a tridiagonal matrix's eigenvectors to those of the matrix that was reduced to it. Included
// once per instruction set.

template <class T>
struct BackTransform : Householder<T> {
  using Tag = hn::ScalableTag<T>;
  using Register = hn::Vec<Tag>;
  using Householder<T>::kLanes;
  using Householder<T>::dot;
  using Householder<T>::load;
  using Householder<T>::repeated;

  /// Applies kCount reflectors from `first` in two sweeps, to vectors that lie in the lanes.
  template <Index kCount, Index kSpan>
  static HWY_INLINE void apply_reflectors(Rows<T> reflectors, Index first, Index length, T* lanes) {
    const T* v[kCount];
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
        const Register overlap = repeated(v[r][reflectors.stride - kEighBlock<T> + before]);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s)
          weights[r][s] = hn::NegMulAdd(overlap, weights[before][s], weights[r][s]);
      }
    }
    for (Index j = 0; j < length; ++j) {
      T* slots = lanes + j * kSpan * kLanes;
      Register z[kSpan];
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) z[s] = load(slots + s * kLanes);
      GPUPCA_UNROLL
      for (Index r = 0; r < kCount; ++r) {
        const Register entry = repeated(v[r][j]);
        if (j % kEighBlock<T> == 0) prefetch(v[r], kCount * reflectors.stride + j);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s) z[s] = hn::NegMulAdd(entry, weights[r][s], z[s]);
      }
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) hn::Store(z[s], Tag(), slots + s * kLanes);
    }
  }

  static constexpr Index kGroup = kTileVectors;

  /// Notes, in the last block of each row, its products with the rows before it in its group.
  /// A `length` of 0 stands for the row's number.
  static void note_overlaps(Rows<T> reflectors, Index length, int part, int parts) {
    for (Index first = part * kGroup; first < reflectors.count; first += parts * kGroup) {
      for (Index k = first; k < std::min(first + kGroup, reflectors.count); ++k) {
        for (Index before = first; before < k; ++before) {
          reflectors[k][reflectors.stride - kEighBlock<T> + before - first] =
              dot(reflectors[k], reflectors[before], length > 0 ? length : k);
        }
      }
    }
  }

  static void prepare(const Reflections<T>& reflections, int part, int parts) {
    note_overlaps(reflections.full, 0, part, parts);
    note_overlaps(reflections.chased, kEighSetLength, part, parts);
  }

  /// For no more vectors than kSpan registers have lanes.
  template <Index kSpan>
  static HWY_NOINLINE void transform_batch(const Reflections<T>& reflections, Rows<const double> in,
                                           Rows<T> out, T* work) {
    constexpr Index kAtOnce = kSpan * kLanes;
    const Index order = reflections.order;
    T* lanes = std::fill_n(work, kEighSetLength * kAtOnce, 0);
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < kAtOnce; ++i) {
        // Entries that would soon be subnormal, and slow, are dropped.
        const double entry = in[std::min(i, in.count - 1)][j];
        lanes[j * kAtOnce + i] = std::abs(entry) < 1e-22 ? 0 : static_cast<T>(entry);
      }
    }
    for (Index k = 0; k < reflections.chased.count; k += kGroup)
      apply_reflectors<kGroup, kSpan>(reflections.chased, k, kEighSetLength,
                                      lanes + reflections.starts[k / kEighSet] * kAtOnce);
    Index k = 0;
    for (; k + kGroup <= reflections.full.count; k += kGroup)
      apply_reflectors<kGroup, kSpan>(reflections.full, k, k + kGroup - 1, lanes);
    for (; k < reflections.full.count; ++k)
      apply_reflectors<1, kSpan>(reflections.full, k, k, lanes);
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < in.count; ++i) out[i][j] = lanes[j * kAtOnce + i];
    }
  }

  static void back_transform(const Reflections<T>& reflections, Rows<const double> in, Rows<T> out,
                             T* work) {
    for (Index first = 0; first < in.count;) {
      const Index left = in.count - first;
      const bool is_wide = left > 4 * kLanes || divide_up(left, kLanes) == kTileSpan;
      const Index count = std::min(left, (is_wide ? kTileSpan : 2) * kLanes);
      (is_wide ? transform_batch<kTileSpan>
               : transform_batch<2>)(reflections, {in[first], count, in.stride},
                                     {out[first], count, out.stride}, work);
      first += count;
    }
  }
};
