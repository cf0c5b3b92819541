// Loops that the compiler vectorizes. Included once per instruction set.
//
// Only contiguous rows have a loop for each type. Other layouts pass through a tile in the cache,
// since a loop for each of them would take minutes to compile.

inline constexpr Index kTileEntries = 4096;

/// The input's rows are contiguous.
template <class From, class To>
HWY_NOINLINE void convert_rows(const Centered& in, MutableView out) {
  const Index cols = in.cols();
  for (Index i = 0; i < in.rows(); ++i) {
    const auto* from = static_cast<const From*>(in.raw.data) + i * in.raw.row_stride;
    To* to = static_cast<To*>(out.data) + i * out.row_stride;
    if (out.col_stride != 1) {
      for (Index j = 0; j < cols; ++j) to[j * out.col_stride] = static_cast<To>(from[j]);
    } else if (in.terms.empty()) {
#pragma omp simd
      for (Index j = 0; j < cols; ++j) to[j] = static_cast<To>(from[j]);
    } else if constexpr (std::is_floating_point_v<To>) {
      const Index first = in.features_are_rows ? i : 0;
      const To* shift = in.terms.at<To>(Centered::kShift, first);
      const To* rest = in.terms.at<To>(Centered::kRest, first);
      const To* scale = in.terms.at<To>(Centered::kScale, first);
      if (in.features_are_rows) {
        const To a = *shift;
        const To b = *rest;
        const To c = *scale;
#pragma omp simd
        for (Index j = 0; j < cols; ++j) to[j] = (static_cast<To>(from[j]) - a - b) * c;
      } else {
#pragma omp simd
        for (Index j = 0; j < cols; ++j)
          to[j] = (static_cast<To>(from[j]) - shift[j] - rest[j]) * scale[j];
      }
    }
  }
}

using ConvertRows = void (*)(const Centered& in, MutableView out);

/// Short rows without gaps go as long ones, with their terms repeated. Returns the rows done.
inline Index convert_joined(ConvertRows convert_rows, const Centered& in, MutableView out) {
  constexpr Index kJoined = 16;
  constexpr Index kMostCols = 31;
  const Index cols = in.cols();
  if (cols > kMostCols || in.rows() < 4 * kJoined || in.features_are_rows || out.col_stride != 1 ||
      in.raw.row_stride != cols || out.row_stride != cols) {
    return 0;
  }
  const auto joined = [&](auto view, Index rows) {
    return decltype(view){view.data, view.type, rows, kJoined * cols, kJoined * cols};
  };
  HWY_ALIGN std::byte terms[Centered::kTerms * kJoined * kMostCols * sizeof(double)];
  const Index bytes = cols * size_of(in.terms.type);
  for (Index i = 0; i < in.terms.rows * kJoined; ++i)
    std::memcpy(terms + i * bytes, in.terms.row_range(i / kJoined, 1).data, bytes);
  const Index rows = in.rows() / kJoined;
  convert_rows({joined(in.raw, rows), joined(MatrixView{terms, in.terms.type}, in.terms.rows)},
               joined(out, rows));
  return rows * kJoined;
}

/// Copies entries of this size, in any layout, to `tile`, row after row.
template <Index kSize>
HWY_NOINLINE void gather(MatrixView in, std::byte* tile) {
  const Index cols = in.cols;
  const Index step = in.col_stride * kSize;
  for (Index i = 0; i < in.rows; ++i, tile += cols * kSize) {
    const auto* from = static_cast<const std::byte*>(in.data) + i * in.row_stride * kSize;
    GPUPCA_UNROLL
    for (Index j = 0; j < cols; ++j) std::memcpy(tile + j * kSize, from + j * step, kSize);
  }
}

inline void convert_unweighted(const Centered& in, MutableView out) {
  const ConvertRows convert_contiguous =
      with_element_type(in.raw.type, [&]<class From>(From) -> ConvertRows {
        if (out.type == ElementType::float32) return convert_rows<From, float>;
        if (out.type == ElementType::float64) return convert_rows<From, double>;
        if (out.type == ElementType::uint8) return convert_rows<From, std::uint8_t>;
        return convert_rows<From, From>;
      });
  if (in.raw.col_stride == 1) {
    const Index done = convert_joined(convert_contiguous, in, out);
    return convert_contiguous(in.row_range(done, in.rows() - done),
                              out.row_range(done, out.rows - done));
  }
  const Index size = size_of(in.raw.type);
  const auto gather_tile = size == 1   ? gather<1>
                           : size == 2 ? gather<2>
                           : size == 4 ? gather<4>
                                       : gather<8>;
  // 64 source lines stay in cache while they are transposed.
  const Index width = std::clamp<Index>(in.cols(), 1, lies_by_columns(in.raw) ? 64 : kTileEntries);
  const Index height = kTileEntries / width;
  HWY_ALIGN std::byte tile[kTileEntries * sizeof(double)];
  for (Index col = 0; col < in.cols(); col += width) {
    const Index cols = std::min(width, in.cols() - col);
    for (Index row = 0; row < in.rows(); row += height) {
      const Index rows = std::min(height, in.rows() - row);
      Centered part = in.row_range(row, rows).col_range(col, cols);
      gather_tile(part.raw, tile);
      part.raw = {tile, in.raw.type, rows, cols, cols};
      convert_contiguous(part, out.row_range(row, rows).col_range(col, cols));
    }
  }
}

template <class T>
HWY_NOINLINE void multiply_by_roots(const Centered& in, MutableView out) {
  const double* roots = in.roots.at<double>();
  for (Index i = 0; i < out.rows; ++i) {
    T* row = out.at<T>(i);
    if (in.features_are_rows) {
#pragma omp simd
      for (Index j = 0; j < out.cols; ++j) row[j] *= static_cast<T>(roots[j]);
    } else {
      const auto root = static_cast<T>(roots[i]);
#pragma omp simd
      for (Index j = 0; j < out.cols; ++j) row[j] *= root;
    }
  }
}

inline void convert(const Centered& in, MutableView out) {
  convert_unweighted(in, out);
  if (in.roots.empty()) return;
  out.type == ElementType::float32 ? multiply_by_roots<float>(in, out)
                                   : multiply_by_roots<double>(in, out);
}

/// Sums run in two levels, kMomentRun entries and then the runs, which keeps rounding errors small.
/// Bytes are summed unshifted, in integers.
inline constexpr Index kMomentRun = 1024;

/// Those of Backend::moments, weighted_moments or rounding_errors.
enum class MomentKind { plain, weighted, of_rounding };

template <class T, MomentKind kKind = MomentKind::plain>
struct Moments {
  static constexpr bool kBytes = std::is_same_v<T, std::uint8_t> && kKind == MomentKind::plain;
  using Sum = std::conditional_t<kBytes, std::int32_t, double>;

  double scale = 1;
  const double* roots = nullptr;

  [[nodiscard]] HWY_INLINE Sum weight(Index row) const {
    if constexpr (kKind == MomentKind::weighted) return roots[row] * roots[row];
    return 1;
  }

  [[nodiscard]] HWY_INLINE Sum deviation(T entry, double shift) const {
    if constexpr (kBytes) return entry;
    if constexpr (kKind == MomentKind::of_rounding) {
      constexpr double kUnitUlp = 0x1.8p52;  // adding it rounds to an integer
      const double units = (entry - shift) * scale;
      return units - ((units + kUnitUlp) - kUnitUlp);
    }
    return static_cast<Sum>(entry - shift);
  }

  static HWY_INLINE void add_run(double sum, double square, Index count, double shift, double& sums,
                                 double& squares) {
    const double owed = kBytes ? shift : 0;
    sums += sum - to_double(count) * owed;
    squares += square - owed * (2 * sum - to_double(count) * owed);
  }

  void down_columns(MatrixView in, const double* shift, double* sums, double* squares) const {
    constexpr Index kWidth = 1024;
    HWY_ALIGN Sum sum[kWidth];
    HWY_ALIGN Sum square[kWidth];
    const Index run = in.cols > kWidth ? 32 : kMomentRun;
    for (Index row = 0; row < in.rows; row += run) {
      const Index count = std::min(run, in.rows - row);
      for (Index col = 0; col < in.cols; col += kWidth) {
        const Index width = std::min(kWidth, in.cols - col);
        std::fill_n(sum, width, Sum{});
        std::fill_n(square, width, Sum{});
        Index i = 0;
        for (; i + 4 <= count; i += 4) {
          const T* entries = in.at<T>(row + i, col);
          const Sum w[] = {weight(row + i), weight(row + i + 1), weight(row + i + 2),
                           weight(row + i + 3)};
#pragma omp simd
          for (Index j = 0; j < width; ++j) {
            const Sum a = deviation(entries[j], shift[col + j]);
            const Sum b = deviation(entries[j + in.row_stride], shift[col + j]);
            const Sum c = deviation(entries[j + 2 * in.row_stride], shift[col + j]);
            const Sum d = deviation(entries[j + 3 * in.row_stride], shift[col + j]);
            sum[j] += (w[0] * a + w[1] * b) + (w[2] * c + w[3] * d);
            square[j] += (w[0] * a * a + w[1] * b * b) + (w[2] * c * c + w[3] * d * d);
          }
        }
        for (; i < count; ++i) {
          const T* entries = in.at<T>(row + i, col);
          const Sum w = weight(row + i);
#pragma omp simd
          for (Index j = 0; j < width; ++j) {
            const Sum a = deviation(entries[j], shift[col + j]);
            sum[j] += w * a;
            square[j] += w * a * a;
          }
        }
#pragma omp simd
        for (Index j = 0; j < width; ++j) {
          add_run(sum[j], square[j], count, shift[col + j], sums[col + j], squares[col + j]);
        }
      }
    }
  }

  void along_columns(MatrixView in, const double* shift, double* sums, double* squares) const {
    for (Index j = 0; j < in.cols; ++j) {
      for (Index row = 0; row < in.rows; row += kMomentRun) {
        const Index count = std::min(kMomentRun, in.rows - row);
        const T* entries = in.at<T>(row, j);
        Sum sum = 0;
        Sum square = 0;
#pragma omp simd reduction(+ : sum, square)
        for (Index i = 0; i < count; ++i) {
          const Sum a = deviation(entries[i], shift[j]);
          sum += weight(row + i) * a;
          square += weight(row + i) * a * a;
        }
        add_run(sum, square, count, shift[j], sums[j], squares[j]);
      }
    }
  }

  /// Rows or columns are contiguous.
  HWY_NOINLINE void add(MatrixView in, const double* shift, double* sums, double* squares) const {
    in.row_stride == 1 ? along_columns(in, shift, sums, squares)
                       : down_columns(in, shift, sums, squares);
  }
};

/// Calls visit(part, its first row, its first column) for real parts with contiguous rows or
/// columns: the matrix itself if it is such, and else converted tiles.
template <class Visit>
void for_each_real_part(MatrixView in, const Visit& visit) {
  if (is_real(in.type) && (in.row_stride == 1 || in.col_stride == 1)) return visit(in, 0, 0);
  HWY_ALIGN std::byte tile[kTileEntries * sizeof(double)];
  const bool by_columns = in.row_stride == 1;
  const Index width = std::min<Index>(in.cols, by_columns ? 4 : 256);
  const Index height = kTileEntries / width;
  for (Index row = 0; row < in.rows; row += height) {
    for (Index col = 0; col < in.cols; col += width) {
      const MatrixView part = in.row_range(row, std::min(height, in.rows - row))
                                  .col_range(col, std::min(width, in.cols - col));
      const MatrixView lines = by_columns ? part.transposed() : part;
      const MutableView real{tile, result_type_of(in.type), lines.rows, lines.cols, lines.cols};
      convert_unweighted({lines}, real);
      visit(by_columns ? real.transposed() : real, row, col);
    }
  }
}

template <MomentKind kKind>
void add_real_moments(MatrixView in, const double* shift, double scale, const double* roots,
                      double* sums, double* squares) {
  for_each_real_part(in, [&](MatrixView part, Index row, Index col) {
    with_real_type(part.type, [&]<class T>(T) {
      Moments<T, kKind>{scale, roots == nullptr ? roots : roots + row}.add(
          part, shift + col, sums + col, squares + col);
    });
  });
}

inline void add_moments(MatrixView in, const double* shift, double* sums, double* squares) {
  if (in.row_stride == 1 || in.col_stride == 1) {
    if (in.type == ElementType::uint8) return Moments<std::uint8_t>().add(in, shift, sums, squares);
    if (in.type == ElementType::uint16)
      return Moments<std::uint16_t>().add(in, shift, sums, squares);
  }
  add_real_moments<MomentKind::plain>(in, shift, 1, nullptr, sums, squares);
}

inline void add_weighted_moments(MatrixView in, const double* shift, const double* roots,
                                 double* sums, double* squares) {
  add_real_moments<MomentKind::weighted>(in, shift, 1, roots, sums, squares);
}

inline void add_rounding_errors(MatrixView in, const double* shift, double scale, double* sums,
                                double* squares) {
  add_real_moments<MomentKind::of_rounding>(in, shift, scale, nullptr, sums, squares);
}

using UnitStride = std::integral_constant<Index, 1>;

/// `Stride` is the column stride: UnitStride, or a run-time Index.
template <class T, class Stride>
bool rows_hold_bytes(MatrixView in, Stride stride) {
  for (Index i = 0; i < in.rows; ++i) {
    const T* entries = in.at<T>(i);
    int others = 0;
#pragma omp simd reduction(| : others)
    for (Index j = 0; j < in.cols; ++j) {
      const auto entry = +entries[j * stride];
      using Wide = decltype(+entry);
      const Wide clamped = std::min(std::max(Wide{0}, entry), Wide{255});
      others |= static_cast<int>(static_cast<Wide>(static_cast<int>(clamped)) != entry);
    }
    if (others != 0) return false;
  }
  return true;
}

inline bool holds_bytes(MatrixView in) {
  return with_element_type(in.type, [&]<class T>(T) {
    return in.col_stride == 1 ? rows_hold_bytes<T>(in, UnitStride())
                              : rows_hold_bytes<T>(in, in.col_stride);
  });
}

template <class Estimate, class T>
void replace_in_rows(MatrixView gaps, MutableView estimates, MutableView data) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  for (Index i = 0; i < data.rows; ++i) {
    const auto* marks = gaps.at<std::uint8_t>(i);
    auto* estimate = estimates.at<Estimate>(i);
    T* row = data.at<T>(i);
#pragma omp simd
    for (Index j = 0; j < data.cols; ++j) {
      // The choice is made on the bits, because GCC would branch for one between floats.
      const Bits mask = marks[j] != 0 ? ~Bits{0} : 0;
      const T old = row[j];
      row[j] = std::bit_cast<T>((std::bit_cast<Bits>(static_cast<T>(estimate[j])) & mask) |
                                (std::bit_cast<Bits>(old) & ~mask));
      estimate[j] = static_cast<Estimate>(row[j] - old);
    }
  }
}

inline void replace_gaps(MatrixView gaps, MutableView estimates, MutableView data) {
  with_real_type(estimates.type, [&]<class Estimate>(Estimate) {
    with_real_type(data.type,
                   [&]<class T>(T) { replace_in_rows<Estimate, T>(gaps, estimates, data); });
  });
}

template <class From, class To>
void update_rows(MatrixView in, MatrixView terms, MutableView out, Index begin, Index end) {
  const auto* u = terms.at<double>(0);
  const auto* v = terms.at<double>(1);
  const auto* f = terms.at<double>(2);
  const auto* g = terms.at<double>(3);
  const auto* w = terms.at<double>(4);
  constexpr Index kRun = 512;
  HWY_ALIGN From from[kRun];  // a copy, because `out` may be the same memory as another type
  for (Index i = begin; i < end; ++i) {
    for (Index first = 0; first <= i; first += kRun) {
      const Index count = std::min(kRun, i + 1 - first);
      std::memcpy(from, in.at<From>(i, first), count * sizeof(From));
      To* to = out.at<To>(i);
#pragma omp simd
      for (Index j = first; j < first + count; ++j) {
        const double whole = from[j - first] - u[i] * v[j] - v[i] * u[j];
        to[j] = static_cast<To>((whole - (f[i] * g[j] + g[i] * f[j])) * w[i] * w[j]);
      }
    }
  }
}

inline void center_cross_product(MatrixView in, MatrixView terms, MutableView out, Index begin,
                                 Index end) {
  with_real_type(out.type, [&]<class To>(To) {
    if (in.type == ElementType::int32) {
      return update_rows<std::int32_t, To>(in, terms, out, begin, end);
    }
    if (in.type == ElementType::float32) return update_rows<float, To>(in, terms, out, begin, end);
    return update_rows<double, To>(in, terms, out, begin, end);
  });
}
