// Householder's reduction of a symmetric matrix to a tridiagonal one. Included once per instruction
// set.

template <class T>
struct Householder {
  using Tag = hn::ScalableTag<T>;
  using Register = hn::Vec<Tag>;
  static constexpr Index kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE Register load(const T* entries) { return hn::Load(Tag(), entries); }
  static HWY_INLINE Register repeated(T value) { return hn::Set(Tag(), value); }
  static HWY_INLINE T total(Register sums) { return hn::GetLane(hn::SumOfLanes(Tag(), sums)); }

  /// In whole registers.
  static HWY_INLINE T dot(const T* a, const T* b, Index count) {
    Register sum = hn::Zero(Tag());
    for (Index j = 0; j < count; j += kLanes)
      sum = hn::MulAdd(hn::LoadU(Tag(), a + j), load(b + j), sum);
    return total(sum);
  }

  /// out = entry(j), a register at a time, and 0 from `count` to the end of the block after it.
  template <class Entry>
  static HWY_INLINE void assign(T* out, Index count, const Entry& entry) {
    for (Index j = 0; j < round_up(count + 1, kEighBlock<T>); j += kLanes) {
      const auto kept = hn::FirstN(Tag(), std::max<Index>(count - j, 0));
      hn::Store(hn::IfThenElseZero(kept, entry(j)), Tag(), out + j);
    }
  }

  static std::pair<T, T> reflect(const T* row, Index k, const Reflectors<T>& step) {
    constexpr T kNegligible = std::is_same_v<T, float> ? 1e-30F : T(1e-280);
    T* u = step.u;
    const T* v = step.v;
    const T* w = step.w;
    assign(u, k, [&](Index j) HWY_ATTR {
      return hn::NegMulAdd(repeated(v[k]), load(w + j),
                           hn::NegMulAdd(repeated(w[k]), load(v + j), hn::LoadU(Tag(), row + j)));
    });
    const T diagonal = row[k] - 2 * v[k] * w[k];
    if (k == 0) return {diagonal, 0};
    const T squares = dot(u, u, k);
    const T last = u[k - 1];
    const bool is_done = k == 1 || squares < kNegligible;
    const T off_diagonal = is_done ? last : -std::copysign(std::sqrt(squares), last);
    const T scale = is_done ? 0 : 1 / std::sqrt(squares - off_diagonal * last);
    u[k - 1] -= off_diagonal;
    assign(u, k, [&](Index j) HWY_ATTR { return hn::Mul(repeated(scale), load(u + j)); });
    return {diagonal, off_diagonal};
  }

  template <Index kRows>
  static HWY_INLINE void sweep_rows(Rows<T> a, Index first, const Reflectors<T>& step, T* product) {
    T* u = step.u;
    const T* v = step.v;
    const T* w = step.w;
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
        T* slot = a[first + r] + j;
        const Register entries = hn::NegMulAdd(vs[r], wj, hn::NegMulAdd(ws[r], vj, load(slot)));
        hn::Store(entries, Tag(), slot);
        sum = hn::MulAdd(entries, us[r], sum);
        dots[r] = hn::MulAdd(entries, mirrored, dots[r]);
      }
      hn::Store(sum, Tag(), product + j);
    };
    const Index diagonal = first / kEighBlock<T> * kEighBlock<T>;
    for (Index j = 0; j < diagonal; j += kLanes) columns(j, load(u + j));
    for (Index j = diagonal; j < diagonal + kEighBlock<T>; j += kLanes) columns(j, hn::Zero(Tag()));
    if (diagonal == 0) return;
    GPUPCA_UNROLL
    for (Index r = 0; r < kRows; ++r) product[first + r] += total(dots[r]);
  }

  static void sweep(Rows<T> a, Index k, int part, int parts, const Reflectors<T>& step,
                    T* product) {
    constexpr Index kRows = kTileVectors / 2;
    assign(product, k, [](Index) HWY_ATTR { return hn::Zero(Tag()); });
    // Up and down in turn, so that each sweep starts with the rows that are still in the cache.
    const Index blocks = divide_up(divide_up(k, kEighBlock<T>) - part, parts);
    for (Index i = 0; i < blocks; ++i) {
      Index row = ((k % 2 == 0 ? i : blocks - 1 - i) * parts + part) * kEighBlock<T>;
      const Index end = std::min(k, row + kEighBlock<T>);
      for (; row + kRows <= end; row += kRows) sweep_rows<kRows>(a, row, step, product);
      for (; row < end; ++row) sweep_rows<1>(a, row, step, product);
    }
  }

  static void conclude(Rows<T> products, Index k, const Reflectors<T>& step) {
    T* u = step.u;
    T* w = step.w;
    assign(w, k, [&](Index j) HWY_ATTR {
      Register sum = load(products[0] + j);
      for (Index part = 1; part < products.count; ++part)
        sum = hn::Add(sum, load(products[part] + j));
      return sum;
    });
    const Register half = repeated(dot(w, u, k) / 2);
    assign(w, k, [&](Index j) HWY_ATTR { return hn::NegMulAdd(half, load(u + j), load(w + j)); });
  }

  /// out = u B, for the square block B at (row, col).
  static HWY_INLINE void combine_block(const T* u, Rows<T> band, Index row, Index col, T* out) {
    Register sums[kEighBand / kLanes];
    for (Register& sum : sums) sum = hn::Zero(Tag());
    for (Index i = 0; i < kEighBand; ++i) {
      GPUPCA_UNROLL
      for (Index j = 0; j < kEighBand / kLanes; ++j)
        sums[j] =
            hn::MulAdd(repeated(u[i]), hn::LoadU(Tag(), band[row + i] + col + j * kLanes), sums[j]);
    }
    for (Index j = 0; j < kEighBand / kLanes; ++j) hn::Store(sums[j], Tag(), out + j * kLanes);
  }

  /// row -= a x + b y.
  static HWY_INLINE void subtract(T* row, T a, const T* x, T b, const T* y) {
    GPUPCA_UNROLL
    for (Index j = 0; j < kEighBand; j += kLanes) {
      const Register rest = hn::NegMulAdd(repeated(a), load(x + j), hn::LoadU(Tag(), row + j));
      hn::StoreU(hn::NegMulAdd(repeated(b), load(y + j), rest), Tag(), row + j);
    }
  }

  /// Each step's reflector acts on the entries from `first` to `end`. The last one's has filled the
  /// block below theirs, of which only the last row is cleared; later rows take the rest along.
  static void chase(Rows<T> band, Index k, Rows<T> out) {
    HWY_ALIGN T buffer[4][kEighBand + kEighBlock<T>] = {};
    T* u = buffer[0];
    T* before = buffer[1];
    T* y = buffer[2];
    T* zeros = buffer[3];
    for (Index step = 0, end = k; end > 0; ++step, end -= kEighBand, std::swap(u, before)) {
      const Index first = end - kEighBand;
      const Index row = step == 0 ? k : end + kEighBand - 1;
      if (step > 0) combine_block(before, band, end, first, y);
      subtract(band[row] + first, before[kEighBand - 1], y, 0, zeros);
      const T off_diagonal = reflect(band[row] + first, kEighBand, {u, zeros, zeros}).second;
      std::fill_n(band[row] + first, kEighBand - 1, 0);
      band[row][end - 1] = off_diagonal;
      std::copy_n(u, kEighBand, out[step]);
      const T shared = dot(y, u, kEighBand);
      for (Index i = end; i < row; ++i) {
        const T weight = before[i - end];
        subtract(band[i] + first, weight, y, dot(band[i] + first, u, kEighBand) - weight * shared,
                 u);
      }

      // The diagonal block is kept whole. It has moved up by a row since the last sweep.
      for (Index j = first + 1; j < end; ++j) band[first][j] = band[j][first];
      combine_block(u, band, first, first, y);
      subtract(y, dot(y, u, kEighBand) / 2, u, 0, zeros);
      for (Index i = 0; i < kEighBand; ++i) subtract(band[first + i] + first, u[i], y, y[i], u);
    }
  }
};
