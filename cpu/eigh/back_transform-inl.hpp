// From a tridiagonal matrix's eigenvectors to those of the matrix that was reduced to it. Included
// once per instruction set.

struct BackTransform : Householder {
  /// Applies kCount reflectors from `first` in two sweeps, to vectors that lie in the lanes.
  template <Index kCount, Index kSpan>
  static HWY_INLINE void apply_reflectors(Rows<double> reflectors, Index first, Index length,
                                          double* lanes) {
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
  /// A `length` of 0 stands for the row's number.
  static void note_overlaps(Rows<double> reflectors, Index length, int part, int parts) {
    for (Index first = part * kGroup; first < reflectors.count; first += parts * kGroup) {
      for (Index k = first; k < std::min(first + kGroup, reflectors.count); ++k) {
        for (Index before = first; before < k; ++before) {
          reflectors[k][reflectors.stride - kEighBlock + before - first] =
              dot(reflectors[k], reflectors[before], length > 0 ? length : k);
        }
      }
    }
  }

  static void prepare(const Reflections& reflections, int part, int parts) {
    note_overlaps(reflections.full, 0, part, parts);
    note_overlaps(reflections.chased, kEighSetLength, part, parts);
  }

  /// For no more vectors than kSpan registers have lanes.
  template <Index kSpan>
  static HWY_NOINLINE void transform_batch(const Reflections& reflections, Rows<double> vectors,
                                           double* work) {
    constexpr Index kAtOnce = kSpan * kLanes;
    const Index order = reflections.order;
    double* lanes = std::fill_n(work, kEighSetLength * kAtOnce, 0);
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < kAtOnce; ++i)
        lanes[j * kAtOnce + i] = vectors[std::min(i, vectors.count - 1)][j];
    }
    for (Index k = 0; k < reflections.chased.count; k += kGroup)
      apply_reflectors<kGroup, kSpan>(reflections.chased, k, kEighSetLength,
                                      lanes + reflections.starts[k / kEighBlock] * kAtOnce);
    Index k = 0;
    for (; k + kGroup <= reflections.full.count; k += kGroup)
      apply_reflectors<kGroup, kSpan>(reflections.full, k, k + kGroup - 1, lanes);
    for (; k < reflections.full.count; ++k)
      apply_reflectors<1, kSpan>(reflections.full, k, k, lanes);
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < vectors.count; ++i) vectors[i][j] = lanes[j * kAtOnce + i];
    }
  }

  static void back_transform(const Reflections& reflections, Rows<double> vectors, double* work) {
    for (Index first = 0; first < vectors.count;) {
      const Index left = vectors.count - first;
      const bool is_wide = left > 4 * kLanes || divide_up(left, kLanes) == kTileSpan;
      const Index count = std::min(left, (is_wide ? kTileSpan : 2) * kLanes);
      (is_wide ? transform_batch<kTileSpan>
               : transform_batch<2>)(reflections, {vectors[first], count, vectors.stride}, work);
      first += count;
    }
  }
};
