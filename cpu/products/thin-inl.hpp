// Products with a few vectors. Included once per instruction set.
//
// BLAS packs both operands before it multiplies, which costs more than the arithmetic when one has
// only 8 vectors. These read the large operand in place. An `Ops` class gives the element types.

/// Data that is `Stored` in a narrower type than T is widened as it is loaded.
template <class T, class Stored = T>
struct RealOps {
  using Data = Stored;
  using Vector = T;
  using Real = T;
  using Tag = hn::ScalableTag<T>;
  using Sum = hn::Vec<Tag>;
  static constexpr Index kPerLane = 1;  // products that one lane adds at a time
  static constexpr Index kRun = 2048 / sizeof(T);
  static constexpr Index kMostVectors = kTileVectors;  // in a tile
  static constexpr Index kMostSums = kTileVectors * kTileSpan;

  static HWY_INLINE Sum zero() { return hn::Zero(Tag()); }
  template <class Entry>
  static HWY_INLINE Sum along(const Entry* entries) {
    const auto loaded = hn::LoadU(hn::Rebind<Entry, Tag>(), entries);
    if constexpr (std::is_same_v<Entry, T>) {
      return loaded;
    } else if constexpr (std::is_floating_point_v<Entry>) {
      return hn::PromoteTo(Tag(), loaded);
    } else {
      return hn::ConvertTo(Tag(), hn::PromoteTo(WordTag(), loaded));
    }
  }
  static HWY_INLINE Sum across(const Data* row, const Data* /*next_row*/) { return along(row); }
  static HWY_INLINE Sum repeated(const T* weight) { return hn::Set(Tag(), *weight); }
  static HWY_INLINE Sum add_products(Sum sum, Sum a, Sum b) { return hn::MulAdd(a, b, sum); }
  static HWY_INLINE Sum without_first(Index count, Sum entries) {
    return hn::IfThenZeroElse(hn::FirstN(Tag(), count), entries);
  }
  static HWY_INLINE Sum value(Sum sum, Rows<const T> /*steps*/, Index /*vector*/, Index /*run*/) {
    return sum;
  }
};

#if HWY_TARGET != HWY_SCALAR
template <bool kDot>
struct ByteOps {
  using Data = std::uint8_t;
  using Vector = std::int16_t;
  using Real = float;
  using Tag = hn::ScalableTag<float>;
  using Sum = Words;
  using HalfTag = hn::Repartition<std::int16_t, WordTag>;
  static constexpr Index kPerLane = 2;
  static constexpr Index kRun = 1024;  // at most kMaxIntegerRows products in each of 4 lanes
  // With 16 registers and a separate add, only 8 sums fit. Many vectors then share each widening.
  static constexpr Index kMostVectors = 8;
  static constexpr Index kMostSums = kTileVectors == 4 ? 8 : kTileVectors * kTileSpan;

  static HWY_INLINE Sum zero() { return hn::Zero(WordTag()); }
  static HWY_INLINE Sum along(const std::uint8_t* entries) {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, HalfTag>(), entries);
    return hn::BitCast(WordTag(), hn::PromoteTo(HalfTag(), bytes));
  }
  static HWY_INLINE Sum along(const std::int16_t* entries) {
    return hn::BitCast(WordTag(), hn::LoadU(HalfTag(), entries));
  }
  static HWY_INLINE Sum across(const std::uint8_t* row, const std::uint8_t* next_row) {
#if HWY_TARGET == HWY_AVX2
    const hn::Full128<std::uint8_t> pairs;
    const auto load = [](const std::uint8_t* entries) HWY_ATTR {
      return hn::Vec128<std::uint8_t>{hn::LoadU(hn::Full64<std::uint8_t>(), entries).raw};
    };
    return hn::BitCast(
        WordTag(), hn::PromoteTo(HalfTag(), hn::InterleaveLower(pairs, load(row), load(next_row))));
#else
    return hn::Or(widen_to_words(row), hn::ShiftLeft<16>(widen_to_words(next_row)));
#endif
  }
  static HWY_INLINE Sum repeated(const std::int16_t* weights) {
    std::int32_t pair = 0;
    std::memcpy(&pair, weights, sizeof(pair));
    return hn::Set(WordTag(), pair);
  }
  static HWY_INLINE Sum add_products(Sum sum, Sum a, Sum b) {
    return add_pair_products<kDot>(sum, a, b);
  }
  static HWY_INLINE Sum without_first(Index count, Sum entries) {
    return hn::BitCast(WordTag(), hn::IfThenZeroElse(hn::FirstN(HalfTag(), count),
                                                     hn::BitCast(HalfTag(), entries)));
  }
  static HWY_INLINE hn::Vec<Tag> value(Sum sum, Rows<const float> steps, Index vector, Index run) {
    return hn::Mul(hn::ConvertTo(Tag(), sum), hn::Set(Tag(), steps[vector][run]));
  }
};
#endif

template <class Ops>
struct Thin {
  using Data = typename Ops::Data;
  using Vector = typename Ops::Vector;
  using Real = typename Ops::Real;
  using Sum = typename Ops::Sum;
  using Tag = typename Ops::Tag;
  static constexpr Index kLanes = hn::MaxLanes(Tag());
  static constexpr Index kStep = kLanes * Ops::kPerLane;
  static constexpr Index kBatch = 8 * kTileSpan;  // rows that share each run of the vectors

  /// The rows, or registers of columns, in a tile with this many vectors.
  template <Index kCount>
  static constexpr Index kSpanOf = std::min(kTileSpan, Ops::kMostSums / kCount);

  struct Operands {
    Rows<const Data> data;
    Rows<const Vector> vectors;
    Rows<const Real> steps;
    Index length;
    Rows<Real> out;
    Index next = 0;  // as in ThinKernels::combine
  };

  static Real step_of(const Operands& in, Index vector) {
    return in.steps.data == nullptr ? Real{1} : in.steps[vector][0];
  }

  /// Calls tile(count, first) over all vectors, with the largest compile-time counts that fit.
  template <Index kCount = Ops::kMostVectors, class Tile>
  static HWY_INLINE void for_vector_tiles(Index first, Index total, const Tile& tile) {
    for (; first + kCount <= total; first += kCount) {
      tile(std::integral_constant<Index, kCount>(), first);
    }
    if constexpr (kCount > 1) for_vector_tiles<kCount / 2>(first, total, tile);
  }

  /// Adds one run of kSpanOf<kCount> rows times kCount vectors to `partial`, a register of sums for
  /// each.
  template <Index kCount>
  static HWY_INLINE void dot_tile(const Operands& in, Index row, Index vector, Index run,
                                  Index ahead, Real* partial) {
    const Data* rows[kSpanOf<kCount>];
    Sum sums[kSpanOf<kCount>][kCount];
    GPUPCA_UNROLL
    for (Index r = 0; r < kSpanOf<kCount>; ++r) {
      rows[r] = in.data[std::min(row + r, in.data.count - 1)];
      GPUPCA_UNROLL
      for (Index j = 0; j < kCount; ++j) sums[r][j] = Ops::zero();
    }
    const Vector* vectors = in.vectors[vector];
    const Index stride = in.vectors.stride;
    const Index end = std::min(in.length, (run + 1) * Ops::kRun);
    Index at = run * Ops::kRun;
    for (; at + kStep <= end; at += kStep) {
      Sum entries[kSpanOf<kCount>];
      GPUPCA_UNROLL
      for (Index r = 0; r < kSpanOf<kCount>; ++r) {
        entries[r] = Ops::along(rows[r] + at);
        prefetch(rows[r] + at, ahead);
      }
      GPUPCA_UNROLL
      for (Index j = 0; j < kCount; ++j) {
        const Sum factor = Ops::along(vectors + j * stride + at);
        GPUPCA_UNROLL
        for (Index r = 0; r < kSpanOf<kCount>; ++r) {
          sums[r][j] = Ops::add_products(sums[r][j], entries[r], factor);
        }
      }
    }
    GPUPCA_UNROLL
    for (Index j = 0; j < kCount; ++j) {
      // The last register of a row overlaps the one before it, so that no load leaves the row.
      if (at < end) {
        const Index last = end - kStep;
        const Sum factor = Ops::without_first(at - last, Ops::along(vectors + j * stride + last));
        GPUPCA_UNROLL
        for (Index r = 0; r < kSpanOf<kCount>; ++r) {
          sums[r][j] = Ops::add_products(sums[r][j], Ops::along(rows[r] + last), factor);
        }
      }
      GPUPCA_UNROLL
      for (Index r = 0; r < kSpanOf<kCount>; ++r) {
        Real* slot = partial + (r * kCount + j) * kLanes;
        auto total = Ops::value(sums[r][j], in.steps, vector + j, run);
        if (run > 0) total = hn::Add(total, hn::Load(Tag(), slot));
        hn::Store(total, Tag(), slot);
      }
    }
  }

  template <Index kCount>
  static void dot_batch(const Operands& in, Index first, Index vector) {
    HWY_ALIGN Real partial[kBatch * kCount * kLanes];
    const Index count = std::min(kBatch, in.data.count - first);
    const Index runs = divide_up(in.length, Ops::kRun);
    for (Index run = 0; run < runs; ++run) {
      for (Index r = 0; r < count; r += kSpanOf<kCount>) {
        // From this tile's data to the next tile's, in elements.
        Index ahead = kSpanOf<kCount> * in.data.stride;
        if (r + kSpanOf<kCount> >= count) {
          ahead = run + 1 < runs ? Ops::kRun - r * in.data.stride : ahead - run * Ops::kRun;
        }
        dot_tile<kCount>(in, first + r, vector, run, ahead, partial + r * kCount * kLanes);
      }
    }
    for (Index r = 0; r < count; ++r) {
      for (Index j = 0; j < kCount; ++j) {
        const auto lanes = hn::Load(Tag(), partial + (r * kCount + j) * kLanes);
        in.out[vector + j][first + r] = hn::GetLane(hn::SumOfLanes(Tag(), lanes));
      }
    }
  }

  static void dots(Rows<const Data> data, Rows<const Vector> vectors, Rows<const Real> steps,
                   Index length, Rows<Real> out) {
    const Operands in{data, vectors, steps, length, out};
    if (length < kStep) {
      for (Index j = 0; j < vectors.count; ++j) {
        for (Index i = 0; i < data.count; ++i) {
          Real sum = 0;
          for (Index at = 0; at < length; ++at) sum += Real(data[i][at]) * Real(vectors[j][at]);
          out[j][i] = sum * step_of(in, j);
        }
      }
      return;
    }
    for (Index first = 0; first < data.count; first += kBatch) {
      for_vector_tiles(0, vectors.count, [&](auto count, Index vector) HWY_ATTR {
        dot_batch<decltype(count)::value>(in, first, vector);
      });
    }
  }

  /// Adds all rows to kSpan registers of each of kCount outputs, but for the first `skip` lanes.
  template <Index kCount, Index kSpan, bool kPrefetches = true>
  static HWY_INLINE void combine_tile(const Operands& in, Index vector, Index at, Index skip) {
    Sum sums[kCount][kSpan];
    GPUPCA_UNROLL
    for (Index j = 0; j < kCount; ++j) {
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) sums[j][s] = Ops::zero();
    }
    const Vector* weights = in.vectors[vector];
    const Index stride = in.vectors.stride;
    const Index count = in.data.count;
    for (Index i = 0; i < count; i += Ops::kPerLane) {
      const Data* row = in.data[i] + at;
      const Data* next_row = i + 1 < count ? row + in.data.stride : row;
      Sum entries[kSpan];
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) {
        entries[s] = Ops::across(row + s * kLanes, next_row + s * kLanes);
        if (kPrefetches && s * kLanes * sizeof(Data) % 64 == 0) fetch_ahead(in, row + s * kLanes);
      }
      if constexpr (kPrefetches && Ops::kPerLane > 1) fetch_ahead(in, next_row);
      GPUPCA_UNROLL
      for (Index j = 0; j < kCount; ++j) {
        const Sum weight = Ops::repeated(weights + j * stride + i);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s) {
          sums[j][s] = Ops::add_products(sums[j][s], entries[s], weight);
        }
      }
    }
    GPUPCA_UNROLL
    for (Index j = 0; j < kCount; ++j) {
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) {
        Real* slot = in.out[vector + j] + at + s * kLanes;
        auto sum = Ops::value(sums[j][s], in.steps, vector + j, 0);
        if (skip > 0) sum = hn::IfThenZeroElse(hn::FirstN(Tag(), skip), sum);
        hn::StoreU(hn::Add(sum, hn::LoadU(Tag(), slot)), Tag(), slot);
      }
    }
  }

  static HWY_INLINE void fetch_ahead(const Operands& in, const Data* entries) {
    prefetch(entries, 2 * kTileSpan * kLanes);
    prefetch<kToSecondLevel>(entries, in.next);
  }

  template <Index kCount>
  static void combine_vectors(const Operands in, Index vector) {
    Index at = 0;
    if constexpr (Ops::kPerLane > 1 && Ops::kMostSums == 8) {
      // Several narrow tiles read each cache line. A copy keeps the lines in the first-level cache,
      // even where the rows' stride maps them all to one set.
      constexpr Index kLine = 64;
      HWY_ALIGN Data lines[kMaxIntegerRows][kLine];
      for (; at + kLine <= in.length; at += kLine) {
        for (Index i = 0; i < in.data.count; ++i) {
          std::memcpy(lines[i], in.data[i] + at, kLine);
          prefetch<kToSecondLevel>(in.data[i] + at, in.next);
        }
        const Operands band{{lines[0], in.data.count, kLine},
                            in.vectors,
                            in.steps,
                            kLine,
                            {in.out.data + at, in.out.count, in.out.stride}};
        for (Index j = 0; j < kLine; j += std::min<Index>(2, kSpanOf<kCount>) * kLanes)
          combine_tile<kCount, std::min<Index>(2, kSpanOf<kCount>), false>(band, vector, j, 0);
      }
    }
    for (; at + kSpanOf<kCount> * kLanes <= in.length; at += kSpanOf<kCount> * kLanes) {
      combine_tile<kCount, kSpanOf<kCount>>(in, vector, at, 0);
    }
    for (; at < in.length; at += kLanes) {
      const Index start = std::min(at, in.length - kLanes);
      combine_tile<kCount, 1>(in, vector, start, at - start);
    }
  }

  static void combine(Rows<const Data> data, Rows<const Vector> weights, Rows<const Real> steps,
                      Index length, Rows<Real> out, Index next) {
    const Operands in{data, weights, steps, length, out, next};
    if (length < kLanes) {
      for (Index j = 0; j < weights.count; ++j) {
        for (Index at = 0; at < length; ++at) {
          Real sum = 0;
          for (Index i = 0; i < data.count; ++i) sum += Real(data[i][at]) * Real(weights[j][i]);
          out[j][at] += sum * step_of(in, j);
        }
      }
      return;
    }
    for_vector_tiles(0, weights.count, [&](auto count, Index vector) HWY_ATTR {
      combine_vectors<decltype(count)::value>(in, vector);
    });
  }

  static ThinKernels<Data, Vector, Real> kernels() { return {dots, combine, Ops::kRun}; }
};
