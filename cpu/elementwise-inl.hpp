// Loops that the compiler vectorizes. Included once per instruction set.

using UnitStride = std::integral_constant<Index, 1>;

/// `Stride` is the input's column stride: UnitStride, or a run-time Index.
template <class From, class To, class Stride>
HWY_NOINLINE void convert_rows(const Centered& in, Stride stride, MutableView out) {
  const Index cols = in.cols();
  for (Index i = 0; i < in.rows(); ++i) {
    const From* from = in.raw.at<From>(i);
    To* to = out.at<To>(i);
    if (out.col_stride != 1) {
      for (Index j = 0; j < cols; ++j) to[j * out.col_stride] = static_cast<To>(from[j * stride]);
    } else if (in.terms.empty()) {
#pragma omp simd
      for (Index j = 0; j < cols; ++j) to[j] = static_cast<To>(from[j * stride]);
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
        for (Index j = 0; j < cols; ++j) to[j] = (static_cast<To>(from[j * stride]) - a - b) * c;
      } else {
#pragma omp simd
        for (Index j = 0; j < cols; ++j) {
          to[j] = (static_cast<To>(from[j * stride]) - shift[j] - rest[j]) * scale[j];
        }
      }
    }
  }
}

/// Short rows without gaps go as long ones, with their terms repeated. Returns the rows done.
template <class From, class To>
Index convert_joined(const Centered& in, MutableView out) {
  constexpr Index kJoined = 16;
  constexpr Index kMostCols = 31;
  const Index cols = in.cols();
  if (cols > kMostCols || in.rows() < 4 * kJoined || in.features_are_rows ||
      in.raw.col_stride != 1 || out.col_stride != 1 || in.raw.row_stride != cols ||
      out.row_stride != cols) {
    return 0;
  }
  To terms[Centered::kTerms][kJoined * kMostCols];
  for (Index term = 0; term < in.terms.rows; ++term) {
    for (Index i = 0; i < kJoined; ++i)
      std::copy_n(in.terms.at<To>(term), cols, terms[term] + i * cols);
  }
  const Index rows = in.rows() / kJoined;
  convert_rows<From, To>(
      {row_major(in.raw.at<From>(), rows, kJoined * cols),
       strided(&terms[0][0], in.terms.rows, kJoined * cols, kJoined * kMostCols, 1)},
      UnitStride(), row_major(out.at<To>(), rows, kJoined * cols));
  return rows * kJoined;
}

template <class From, class To>
void convert_typed(const Centered& in, MutableView out) {
  if (in.raw.col_stride == 1) {
    const Index done = convert_joined<From, To>(in, out);
    return convert_rows<From, To>(in.row_range(done, in.rows() - done), UnitStride(),
                                  out.row_range(done, out.rows - done));
  }
  constexpr Index kTile = 64;  // source lines that stay in cache while they are transposed
  for (Index first = 0; first < in.cols(); first += kTile) {
    const Index count = std::min(kTile, in.cols() - first);
    convert_rows<From, To>(in.col_range(first, count), in.raw.col_stride,
                           out.col_range(first, count));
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
  with_element_type(in.raw.type, [&]<class From>(From) {
    if (out.type == ElementType::float32) return convert_typed<From, float>(in, out);
    if (out.type == ElementType::float64) return convert_typed<From, double>(in, out);
    if (out.type == ElementType::uint8) return convert_typed<From, std::uint8_t>(in, out);
    return convert_typed<From, From>(in, out);
  });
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

  template <class Stride>
  void down_columns(MatrixView in, Stride stride, const double* shift, double* sums,
                    double* squares) const {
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
            const Sum a = deviation(entries[j * stride], shift[col + j]);
            const Sum b = deviation(entries[j * stride + in.row_stride], shift[col + j]);
            const Sum c = deviation(entries[j * stride + 2 * in.row_stride], shift[col + j]);
            const Sum d = deviation(entries[j * stride + 3 * in.row_stride], shift[col + j]);
            sum[j] += (w[0] * a + w[1] * b) + (w[2] * c + w[3] * d);
            square[j] += (w[0] * a * a + w[1] * b * b) + (w[2] * c * c + w[3] * d * d);
          }
        }
        for (; i < count; ++i) {
          const T* entries = in.at<T>(row + i, col);
          const Sum w = weight(row + i);
#pragma omp simd
          for (Index j = 0; j < width; ++j) {
            const Sum a = deviation(entries[j * stride], shift[col + j]);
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

  template <class Stride>
  void along_columns(MatrixView in, Stride stride, const double* shift, double* sums,
                     double* squares) const {
    for (Index j = 0; j < in.cols; ++j) {
      for (Index row = 0; row < in.rows; row += kMomentRun) {
        const Index count = std::min(kMomentRun, in.rows - row);
        const T* entries = in.at<T>(row, j);
        Sum sum = 0;
        Sum square = 0;
#pragma omp simd reduction(+ : sum, square)
        for (Index i = 0; i < count; ++i) {
          const Sum a = deviation(entries[i * stride], shift[j]);
          sum += weight(row + i) * a;
          square += weight(row + i) * a * a;
        }
        add_run(sum, square, count, shift[j], sums[j], squares[j]);
      }
    }
  }

  void add(MatrixView in, const double* shift, double* sums, double* squares) const {
    if (in.cols == 1) return along_columns(in, in.row_stride, shift, sums, squares);
    if (in.row_stride == 1) return along_columns(in, UnitStride(), shift, sums, squares);
    if (in.col_stride == 1) return down_columns(in, UnitStride(), shift, sums, squares);
    down_columns(in, in.col_stride, shift, sums, squares);
  }
};

inline void add_moments(MatrixView in, const double* shift, double* sums, double* squares) {
  with_element_type(in.type, [&]<class T>(T) { Moments<T>().add(in, shift, sums, squares); });
}

inline void add_weighted_moments(MatrixView in, const double* shift, const double* roots,
                                 double* sums, double* squares) {
  with_element_type(in.type, [&]<class T>(T) {
    Moments<T, MomentKind::weighted>{1, roots}.add(in, shift, sums, squares);
  });
}

inline void add_rounding_errors(MatrixView in, const double* shift, double scale, double* sums,
                                double* squares) {
  with_real_type(in.type, [&]<class T>(T) {
    Moments<T, MomentKind::of_rounding>{scale}.add(in, shift, sums, squares);
  });
}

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
