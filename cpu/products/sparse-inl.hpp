// A sparse matrix times a few vectors. Their entries for one index lie side by side, so that each
// stored entry takes one or two whole registers. Included once per instruction set.

template <class T, class I, Index kCount>
struct SparseTile {
  using Tag = hn::CappedTag<double, kCount>;
  static constexpr Index kLanes = hn::MaxLanes(Tag());
  static constexpr Index kRegisters = kCount / kLanes;
  static constexpr Index kAhead = 16;  // entries, for the prefetch

  const T* values;
  const I* indices;
  const I* offsets;

  /// out[line] = the sum of value x[index]. Two sums in turn hide the latency of the additions.
  HWY_INLINE void gather(Index begin, Index end, Rows<const double> x, Rows<double> out) const {
    const Index last = offsets[end] - 1;
    for (Index line = begin; line < end; ++line) {
      hn::Vec<Tag> even[kRegisters];
      hn::Vec<Tag> odd[kRegisters];
      const auto add = [&](Index at, hn::Vec<Tag>* sums) HWY_ATTR {
        const auto value = hn::Set(Tag(), values[at]);
        const double* entries = x[indices[at]];
        prefetch(x.data, indices[std::min(at + kAhead, last)] * x.stride);
        GPUPCA_UNROLL
        for (Index r = 0; r < kRegisters; ++r)
          sums[r] = hn::MulAdd(value, hn::LoadU(Tag(), entries + r * kLanes), sums[r]);
      };
      GPUPCA_UNROLL
      for (Index r = 0; r < kRegisters; ++r) even[r] = odd[r] = hn::Zero(Tag());
      Index at = offsets[line];
      for (; at + 1 < offsets[line + 1]; at += 2) {
        add(at, even);
        add(at + 1, odd);
      }
      if (at < offsets[line + 1]) add(at, even);
      GPUPCA_UNROLL
      for (Index r = 0; r < kRegisters; ++r)
        hn::StoreU(hn::Add(even[r], odd[r]), Tag(), out[line] + r * kLanes);
    }
  }

  /// out[index] += value x[line].
  HWY_INLINE void scatter(Index begin, Index end, Rows<const double> x, Rows<double> out) const {
    const Index last = offsets[end] - 1;
    for (Index line = begin; line < end; ++line) {
      hn::Vec<Tag> factors[kRegisters];
      GPUPCA_UNROLL
      for (Index r = 0; r < kRegisters; ++r) factors[r] = hn::LoadU(Tag(), x[line] + r * kLanes);
      for (Index at = offsets[line], stop = offsets[line + 1]; at < stop; ++at) {
        const auto value = hn::Set(Tag(), values[at]);
        double* sums = out[indices[at]];
        prefetch(out.data, indices[std::min(at + kAhead, last)] * out.stride);
        GPUPCA_UNROLL
        for (Index r = 0; r < kRegisters; ++r, sums += kLanes)
          hn::StoreU(hn::MulAdd(value, factors[r], hn::LoadU(Tag(), sums)), Tag(), sums);
      }
    }
  }
};

/// Takes the columns of `x` in tiles of 8, then 4, 2 and 1.
template <class T, class I, Index kCount = 8>
void sparse_tiles(const SparseView& a, Index begin, Index end, MatrixView x, MutableView out) {
  const SparseTile<T, I, kCount> tile{static_cast<const T*>(a.values),
                                      static_cast<const I*>(a.indices),
                                      static_cast<const I*>(a.offsets)};
  Index col = 0;
  for (; col + kCount <= x.cols; col += kCount) {
    const Rows<const double> in{x.at<double>(0, col), x.rows, x.row_stride};
    const Rows<double> to{out.at<double>(0, col), out.rows, out.row_stride};
    a.compression == Compression::rows ? tile.gather(begin, end, in, to)
                                       : tile.scatter(begin, end, in, to);
  }
  if constexpr (kCount > 1)
    sparse_tiles<T, I, kCount / 2>(a, begin, end, x.col_range(col, x.cols - col),
                                   out.col_range(col, x.cols - col));
}

inline void sparse_gemm(const SparseView& a, Index begin, Index end, MatrixView x,
                        MutableView out) {
  const bool is_narrow = a.index_type == IndexType::int32;
  const auto tiles =
      a.type == ElementType::float32
          ? (is_narrow ? sparse_tiles<float, std::int32_t> : sparse_tiles<float, std::int64_t>)
          : (is_narrow ? sparse_tiles<double, std::int32_t> : sparse_tiles<double, std::int64_t>);
  tiles(a, begin, end, x, out);
}
