// Products of packed operands, and the packing of reals. Included once per instruction set. An
// `Ops` class gives the type of the words and their multiply-add.

template <class Ops, class Sum = typename Ops::Word>
struct Packed {
  using Word = typename Ops::Word;
  using Tag = hn::ScalableTag<Word>;
  using Register = hn::Vec<Tag>;
  static constexpr Index kWidth = hn::MaxLanes(Tag());
  static constexpr Index kTileRows = std::min(kTileVectors, kWidth);

  static HWY_INLINE void add_to(Sum* slot, Register sums) {
    if constexpr (std::is_same_v<Sum, Word>) {
      hn::StoreU(hn::Add(sums, hn::LoadU(Tag(), slot)), Tag(), slot);
    } else {
#if HWY_TARGET != HWY_SCALAR
      const hn::ScalableTag<Sum> wide;
      const hn::Half<Tag> half;
      for (const auto part : {hn::LowerHalf(half, sums), hn::UpperHalf(half, sums)}) {
        hn::StoreU(hn::Add(hn::PromoteTo(wide, part), hn::LoadU(wide, slot)), wide, slot);
        slot += kWidth / 2;
      }
#endif
    }
  }

  /// kTileRows x kSpan strips of the result, from (row, col).
  template <Index kSpan>
  static HWY_INLINE void tile(const Word* left, const Word* right, Index groups, Index row,
                              Index col, Index col_end, Rows<Sum> out) {
    const Index strip_size = (groups + 1) * kWidth;
    const Word* rows = left + row / kWidth * strip_size + row % kWidth;
    const Word* cols = right + col / kWidth * strip_size;
    Register sums[kTileRows][kSpan];
    GPUPCA_UNROLL
    for (Index r = 0; r < kTileRows; ++r) {
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) {
        sums[r][s] = hn::Set(Tag(), rows[r]);
        for (Index j = 0; j < kWidth; j += 64 / sizeof(Sum))
          prefetch(out.data, (row + r) * out.stride + col + s * kWidth + j);
      }
    }
    for (Index at = kWidth; at < strip_size; at += kWidth) {
      Register columns[kSpan];
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) {
        columns[s] = Ops::as_column(hn::Load(Tag(), cols + s * strip_size + at));
        prefetch(cols + s * strip_size + at, 8 * kWidth);
      }
      GPUPCA_UNROLL
      for (Index r = 0; r < kTileRows; ++r) {
        const Register repeated = hn::Set(Tag(), rows[at + r]);
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s)
          sums[r][s] = Ops::add_products(sums[r][s], columns[s], repeated);
      }
    }
    if (row + kTileRows <= out.count && col + kSpan * kWidth <= col_end) {
      GPUPCA_UNROLL
      for (Index r = 0; r < kTileRows; ++r) {
        GPUPCA_UNROLL
        for (Index s = 0; s < kSpan; ++s) add_to(out[row + r] + col + s * kWidth, sums[r][s]);
      }
      return;
    }
    HWY_ALIGN Word result[kTileRows][kSpan * kWidth];
    GPUPCA_UNROLL
    for (Index r = 0; r < kTileRows; ++r) {
      GPUPCA_UNROLL
      for (Index s = 0; s < kSpan; ++s) hn::Store(sums[r][s], Tag(), result[r] + s * kWidth);
    }
    const Index width = std::min(kSpan * kWidth, col_end - col);
    for (Index r = 0; r < std::min(kTileRows, out.count - row); ++r) {
      Sum* entries = out[row + r] + col;
#pragma omp simd
      for (Index j = 0; j < width; ++j) entries[j] += result[r][j];
    }
  }

  static void multiply(const Word* left, const Word* right, Index groups, const Block& block,
                       Rows<Sum> out) {
    const Index col_end = block.col_end;
    for (Index row = block.row_begin; row < block.row_end; row += kTileRows) {
      const Index end = block.is_lower ? std::min(col_end, row + kTileRows) : col_end;
      Index col = block.col_begin;
      for (Index strips = divide_up(end - col, kWidth); strips > 0 && col < end;) {
        const Index span = strips == 4 ? 2 : std::min(strips, kTileSpan);  // one alone is slow
        if (span == kTileSpan) tile<kTileSpan>(left, right, groups, row, col, col_end, out);
        if (span == 2) tile<2>(left, right, groups, row, col, col_end, out);
        if (span == 1) tile<1>(left, right, groups, row, col, col_end, out);
        col += span * kWidth;
        strips -= span;
      }
    }
  }
};

/// lines[g * kWidth + j] = word g of row j, for kWidth rows that are `stride` bytes apart.
template <class Word, Index kWidth>
HWY_INLINE void transpose_words(const void* rows, Index stride, Index count, Word* lines) {
  const auto word = [&](Index j, Index g) {
    return static_cast<const std::uint8_t*>(rows) + j * stride + g * Index{sizeof(Word)};
  };
  Index g = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr Index kSide = 16 / sizeof(Word);
  const hn::Full128<Word> block;
  const hn::Full128<std::uint64_t> halves;
  for (; g + kSide <= count; g += kSide) {
    for (Index j = 0; j < kWidth; j += kSide) {
      const auto load = [&](Index i) HWY_ATTR {
        return hn::BitCast(block, hn::LoadU(hn::Full128<std::uint8_t>(), word(j + i, g)));
      };
      const auto store_pair = [&](Index line, auto a, auto b) HWY_ATTR {
        const auto x = hn::BitCast(halves, a);
        const auto y = hn::BitCast(halves, b);
        Word* first = lines + (g + line) * kWidth + j;
        hn::Store(hn::BitCast(block, hn::InterleaveLower(halves, x, y)), block, first);
        hn::Store(hn::BitCast(block, hn::InterleaveUpper(halves, x, y)), block, first + kWidth);
      };
      if constexpr (kSide == 2) {
        store_pair(0, load(0), load(1));
      } else {
        store_pair(0, hn::InterleaveLower(block, load(0), load(1)),
                   hn::InterleaveLower(block, load(2), load(3)));
        store_pair(2, hn::InterleaveUpper(block, load(0), load(1)),
                   hn::InterleaveUpper(block, load(2), load(3)));
      }
    }
  }
#endif
  for (; g < count; ++g) {
    for (Index j = 0; j < kWidth; ++j)
      std::memcpy(lines + g * kWidth + j, word(j, g), sizeof(Word));
  }
}

/// Prefetches the start of some rows. Short rows far apart are more than the processor foresees.
HWY_INLINE void fetch_rows(MatrixView raw, Index first, Index count) {
  if (raw.col_stride != 1) return;
  const Index size = size_of(raw.type);
  for (Index i = first; i < std::min(first + count, raw.rows); ++i) {
    for (Index at = 0; at < 256; at += 64)
      prefetch(static_cast<const char*>(raw.data), i * raw.row_stride * size + at);
  }
}

template <class T>
struct PackedReals {
  using Word = T;
  using Tag = hn::ScalableTag<T>;
  using Register = hn::Vec<Tag>;
  static constexpr Index kWidth = hn::MaxLanes(Tag());

  static HWY_INLINE Register as_column(Register entries) { return entries; }
  static HWY_INLINE Register add_products(Register sum, Register columns, Register row) {
    return hn::MulAdd(columns, row, sum);
  }

  /// A piece at a time is converted in the layout that it has, and rearranged from the cache.
  static void pack(const Centered& a, Index depth, T* strips) {
    constexpr Index kPiece = kPackedGroups * kWidth;
    HWY_ALIGN T piece[kPiece];
    const Index strip_size = (depth + 1) * kWidth;
    const auto lines_from = [&](Index col) { return strips + col / kWidth * strip_size + kWidth; };
    for (Index col = 0; col < a.cols(); col += kWidth)
      std::fill_n(lines_from(col) - kWidth, kWidth, T{});
    if (lies_by_columns(a.raw)) {
      for (Index col = 0; col < a.cols(); col += kWidth) {
        const Index count = std::min(kWidth, a.cols() - col);
        fetch_rows(a.raw.transposed(), col + kWidth, kWidth);
        convert(a.col_range(col, count).transposed(), row_major(piece, count, depth));
        std::fill(piece + count * depth, piece + kWidth * depth, T{});
        transpose_words<T, kWidth>(piece, depth * sizeof(T), depth, lines_from(col));
      }
      return;
    }
    const Index width = std::min(round_up(a.cols(), kWidth), kPiece / 8);
    const Index height = kPiece / width;
    std::fill_n(piece, kPiece, T{});
    for (Index row = 0; row < depth; row += height) {
      const Index rows = std::min(height, depth - row);
      for (Index col = 0; col < a.cols(); col += width) {
        const Index cols = std::min(width, a.cols() - col);
        convert(a.row_range(row, rows).col_range(col, cols), strided(piece, rows, cols, width, 1));
        for (Index j = 0; j < cols; j += kWidth) {
          T* lines = lines_from(col + j) + row * kWidth;
          for (Index i = 0; i < rows; ++i)
            hn::Store(hn::Load(Tag(), piece + i * width + j), Tag(), lines + i * kWidth);
        }
      }
    }
  }

  static PackedKernels<T> kernels() { return {kWidth, 1, pack, Packed<PackedReals>::multiply}; }
};
