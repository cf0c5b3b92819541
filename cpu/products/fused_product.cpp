// out = vectors A' A for A = R (S - a c') D, where S is the raw data. Where features are columns,
// a = 1, c is the mean and D the scale; where they are rows, a is the mean, c = 1 and R the scale.
// The other of R and D has the roots of the samples' weights.

#include <algorithm>
#include <vector>

#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"

namespace gpupca::detail::cpu {
namespace {

/// Vectors in the form that a kernel reads: the reals themselves, or 16-bit multiples of steps.
template <class Vector, class Real>
class Factors {
 public:
  Factors(Index count, Index length, Index run)
      : run_(run),
        reals_(count, length),
        multiples_(kRounded ? count : 0, length + 1),
        steps_(count, divide_up(length, run)) {}

  [[nodiscard]] const Scratch<Real>& reals() const { return reals_; }

  /// Takes up the first `length` reals of one vector, which are rounded in place if need be.
  void take(const Kernels& kernels, Index vector, Index length) {
    if constexpr (kRounded) {
      Vector* multiples = reinterpret_cast<Vector*>(multiples_[vector]);
      for (Index at = 0; at < length; at += run_) {
        steps_[vector][at / run_] =
            kernels.quantize(reals_[vector] + at, std::min(run_, length - at), multiples + at);
      }
      multiples[length] = 0;
    }
  }

  [[nodiscard]] Rows<const Vector> entries() const {
    if constexpr (kRounded) {
      const MatrixView all = multiples_.view();
      return {static_cast<const Vector*>(all.data), all.rows, all.row_stride};
    } else {
      return reals_.const_rows();
    }
  }

  [[nodiscard]] Rows<const Real> steps() const {
    return kRounded ? steps_.const_rows() : Rows<const Real>{};
  }

 private:
  static constexpr bool kRounded = !std::is_same_v<Vector, Real>;

  Index run_;
  Scratch<Real> reals_;
  Scratch<std::uint16_t> multiples_;
  Scratch<Real> steps_;
};

/// The mean and scale along one axis of the data: along the samples, 1 and the roots of their
/// weights.
template <class Real>
struct Axis {
  Axis(const Centered& a, bool features, Index length) : terms(2, length) {
    for (Index i = 0; i < length; ++i) {
      mean[i] = features
                    ? *a.terms.at<Real>(Centered::kShift, i) + *a.terms.at<Real>(Centered::kRest, i)
                    : 1;
      scale[i] = features          ? *a.terms.at<Real>(Centered::kScale, i)
                 : a.roots.empty() ? 1
                                   : static_cast<Real>(*a.roots.at<double>(0, i));
    }
  }

  Scratch<Real> terms;
  Real* mean = terms[0];
  Real* scale = terms[1];
};

template <class Real>
double dot(const Real* a, const Real* b, Index count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count; ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

/// Rows that stay in the second-level cache between the two products.
Index panel_rows(MatrixView data) {
  const Index fitting = (Index{384} << 10) / (data.cols * size_of(data.type));
  return std::clamp<Index>(fitting / 24 * 24, data.type == ElementType::uint8 ? 72 : 24, 240);
}

template <class Data, class Vector, class Real>
void fused_product(const Kernels& kernels, const ThinKernels<Data, Vector, Real>& thin, int parts,
                   const Centered& a, MatrixView vectors, MutableView out) {
  const Index count = vectors.rows;
  const Index length = a.cols();
  const Axis<Real> cols(a, !a.features_are_rows, length);

  Factors<Vector, Real> x(count, length, thin.run);  // D v
  std::vector<Real> offsets(count);                  // c . x
  for (Index j = 0; j < count; ++j) {
    const Real* vector = vectors.at<Real>(j);
    for (Index i = 0; i < length; ++i) x.reals()[j][i] = vector[i] * cols.scale[i];
    x.take(kernels, j, length);
    offsets[j] = static_cast<Real>(dot(x.reals()[j], cols.mean, length));
  }

  const Index panel = panel_rows(a.raw);
  parts = parts_that_fit(parts, bytes_per_sum(out) + 2 * count * panel * size_of(out.type));
  std::vector<double> owed(parts * count);  // a . y, for each part and vector
  zero_rows(out);
  add_parts<Real>(parts, out, [&](int part, MutableView sum) {
    const auto [first, total] = part_of(a.rows(), part, parts, 6);
    const Centered own = a.row_range(first, total);
    const Axis<Real> rows(own, a.features_are_rows, total);
    Factors<Vector, Real> y(count, panel, panel);  // R^2 (S x - a (c . x))
    std::vector<double> part_owed(count);
    for (Index row = 0; row < total; row += panel) {
      const auto data = rows_of<Data>(own.raw.row_range(row, std::min(panel, total - row)));
      const Real* mean = rows.mean + row;
      const Real* scale = rows.scale + row;
      thin.dots(data, x.entries(), x.steps(), length, y.reals().rows());
      for (Index j = 0; j < count; ++j) {
        Real* entries = y.reals()[j];
        for (Index i = 0; i < data.count; ++i) {
          entries[i] = (entries[i] - mean[i] * offsets[j]) * scale[i] * scale[i];
        }
        y.take(kernels, j, data.count);
        part_owed[j] += dot(entries, mean, data.count);
      }
      thin.combine(data, y.entries(), y.steps(), length, rows_of<Real>(sum),
                   fetch_distance(panel * data.stride));
    }
    std::copy(part_owed.begin(), part_owed.end(), owed.begin() + part * count);
  });

  for (Index j = 0; j < count; ++j) {  // D (S' y - c (a . y))
    double total = 0;
    for (int part = 0; part < parts; ++part) total += owed[part * count + j];
    const auto weight = static_cast<Real>(total);
    Real* result = out.at<Real>(j);
    for (Index i = 0; i < length; ++i)
      result[i] = (result[i] - cols.mean[i] * weight) * cols.scale[i];
  }
}

}  // namespace

void CpuBackend::apply_scatter(const Centered& a, MatrixView vectors, MutableView out) {
  const ScratchScope scope(meter_);
  const int parts =
      threads_for_flops(4 * to_double(a.rows()) * to_double(a.cols()) * to_double(vectors.rows));
  const auto with = [&](const auto& thin) {
    fused_product(kernels_, thin, parts, a, vectors, out);
  };
  if (a.raw.type == ElementType::uint8) return with(kernels_.bytes);
  if (a.raw.type == ElementType::uint16) return with(kernels_.shorts);
  if (a.raw.type == ElementType::float64) return with(kernels_.doubles);
  out.type == ElementType::float32 ? with(kernels_.floats) : with(kernels_.widened_floats);
}

}  // namespace gpupca::detail::cpu
