// All eigenpairs of a small symmetric matrix. Included once per instruction set, by kernels.cpp.
//
// At these orders LAPACK spends most of its time between its calls of BLAS. The steps are the
// classical ones: Householder's reduction to a tridiagonal matrix, then the implicit QL iteration.

struct SmallEigh {
  using Tag = hn::ScalableTag<double>;
  static constexpr Index kLanes = hn::MaxLanes(Tag());

  /// out = the sum over i < count of weights[i] rows[i], in the first `count` entries.
  static HWY_INLINE void combine(Rows<double> rows, const double* weights, Index count,
                                 double* out) {
    for (Index j = 0; j < count; j += kLanes) {
      auto even = hn::Zero(Tag());
      auto odd = hn::Zero(Tag());
      for (Index i = 0; i < count; i += 2) {  // the weight past the end is 0
        even = hn::MulAdd(hn::Set(Tag(), weights[i]), hn::Load(Tag(), rows[i] + j), even);
        odd = hn::MulAdd(hn::Set(Tag(), weights[i + 1]), hn::Load(Tag(), rows[i + 1] + j), odd);
      }
      hn::Store(hn::IfThenElseZero(hn::FirstN(Tag(), count - j), hn::Add(even, odd)), Tag(),
                out + j);
    }
  }

  static HWY_INLINE double dot(const double* a, const double* b, Index count) {
    auto sum = hn::Zero(Tag());
    for (Index j = 0; j < count; j += kLanes)
      sum = hn::MulAdd(hn::Load(Tag(), a + j), hn::Load(Tag(), b + j), sum);
    return hn::GetLane(hn::SumOfLanes(Tag(), sum));
  }

  /// row -= factor entries, in whole registers.
  static HWY_INLINE void subtract(double* row, double factor, const double* entries, Index count) {
    for (Index j = 0; j < count; j += kLanes) {
      hn::Store(hn::NegMulAdd(hn::Set(Tag(), factor), hn::Load(Tag(), entries + j),
                              hn::Load(Tag(), row + j)),
                Tag(), row + j);
    }
  }

  /// From the last row up. Row k is left as the v, 0 from entry k on, of the reflector I - v v'.
  static void reduce(Rows<double> a, double* diagonal, double* below, double* w) {
    constexpr double kNegligible = 1e-280;
    for (Index k = a.count; k-- > 0;) {
      double* v = a[k];
      diagonal[k] = v[k];
      std::fill(v + k, v + round_up(k + 1, kLanes), 0.0);
      if (k == 0) break;
      const double squares = dot(v, v, k);
      const bool is_done = k == 1 || squares < kNegligible;
      below[k - 1] = is_done ? v[k - 1] : -std::copysign(std::sqrt(squares), v[k - 1]);
      const double scale = is_done ? 0 : 1 / std::sqrt(squares - below[k - 1] * v[k - 1]);
      v[k - 1] -= below[k - 1];
      for (Index j = 0; j < k; j += kLanes)
        hn::Store(hn::Mul(hn::Set(Tag(), scale), hn::Load(Tag(), v + j)), Tag(), v + j);
      combine(a, v, k, w);  // A -= v w' + w v', where w = A v - (v' A v / 2) v
      subtract(w, dot(w, v, k) / 2, v, k);
      for (Index i = 0; i < k; ++i) {
        subtract(a[i], v[i], w, k);
        subtract(a[i], w[i], v, k);
      }
    }
  }

  /// The transpose of the reflectors' product.
  static void form_vectors(Rows<double> reflectors, Rows<double> z) {
    for (Index i = 0; i < z.count; ++i) {
      std::fill_n(z[i], round_up(z.count, kLanes), 0.0);
      z[i][i] = 1;
    }
    for (Index k = 2; k < z.count; ++k) {
      for (Index i = 0; i < k; ++i) subtract(z[i], dot(z[i], reflectors[k], k), reflectors[k], k);
    }
  }

  static HWY_INLINE void rotate(double* upper, double* lower, double c, double s, Index count) {
    const auto cosine = hn::Set(Tag(), c);
    const auto sine = hn::Set(Tag(), s);
    for (Index j = 0; j < count; j += kLanes) {
      const auto x = hn::Load(Tag(), upper + j);
      const auto y = hn::Load(Tag(), lower + j);
      hn::Store(hn::MulAdd(sine, x, hn::Mul(cosine, y)), Tag(), lower + j);
      hn::Store(hn::NegMulAdd(sine, y, hn::Mul(cosine, x)), Tag(), upper + j);
    }
  }

  /// One step with Wilkinson's shift on the rows from `first` to `last`, whose e are not 0.
  static HWY_INLINE void chase(double* d, double* e, Index first, Index last, Rows<double> z) {
    const double ratio = (d[first + 1] - d[first]) / (2 * e[first]);
    const double shift =
        d[first] - e[first] / (ratio + std::copysign(std::sqrt(ratio * ratio + 1), ratio));
    double c = 1;
    double s = 1;
    double g = d[last] - shift;
    double moved = 0;
    for (Index i = last; i-- > first;) {
      const double f = s * e[i];
      const double b = c * e[i];
      const double squares = f * f + g * g;
      e[i + 1] = std::sqrt(squares);
      const double inverse = e[i + 1] * (1 / squares);  // the root and the division overlap
      s = f * inverse;
      c = g * inverse;
      const double lowered = d[i + 1] - moved;
      const double r = (d[i] - lowered) * s + 2 * c * b;
      moved = s * r;
      d[i + 1] = lowered + moved;
      g = c * r - b;
      rotate(z[i], z[i + 1], c, s, z.count);
    }
    d[first] -= moved;
    e[first] = g;
    e[last] = 0;
  }

  static bool solve(Rows<double> a, Rows<double> vectors, Rows<double> work) {
    const Index m = a.count;
    double* d = work[0];
    double* e = work[1];
    reduce(a, d, e, work[2]);
    form_vectors(a, vectors);
    e[m - 1] = 0;
    double norm = 0;
    for (Index i = 0; i < m; ++i) norm = std::max({norm, std::abs(d[i]), std::abs(e[i])});
    const double tiny = norm * std::numeric_limits<double>::epsilon() / 4;
    Index steps_left = 30 * m;
    for (Index first = 0; first < m;) {
      Index last = first;
      while (last + 1 < m && std::abs(e[last]) > tiny) ++last;
      if (last == first) {
        ++first;
      } else if (steps_left-- > 0) {
        chase(d, e, first, last, vectors);
      } else {
        return false;
      }
    }
    return std::all_of(d, d + m, [](double value) { return std::isfinite(value); });
  }
};
