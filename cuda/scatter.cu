// Products of a few vectors with the data as it is stored, centered afterwards. With the features'
// means m and scales s, and X the raw data:
//   V A' = (V s) X' - (V s) m 1',   and   U A = (U X - U 1 m') s.
// For bytes, each vector is first rounded to 31 bits of its norm, so that its product is exact.

#include <cmath>

#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

namespace gpupca::detail::cuda {
namespace {

/// The terms of the matrix that is multiplied from the left.
template <class T>
struct Features {
  Grid<const T> terms;
  Grid<const double> roots;  // of the samples' weights, or null
  bool are_summed;           // they are its rows
  double origin;             // that the product subtracts from every raw entry

  [[nodiscard]] __host__ __device__ double mean(Index j) const {
    return (terms(Centered::kShift, j) - origin) + terms(Centered::kRest, j);
  }
  [[nodiscard]] __host__ __device__ T scale(Index j) const { return terms(Centered::kScale, j); }
  [[nodiscard]] __host__ __device__ T root(Index i) const {
    return roots.data == nullptr ? 1 : static_cast<T>(roots(0, i));
  }
};

/// weights = V s and offsets = m if the features are summed, and otherwise V times the roots,
/// and 1.
template <class T, class Weight>
struct Weigh {
  Grid<const T> vectors;
  Features<T> features;
  Grid<Weight> weights;
  Grid<Weight> offsets;
  __host__ __device__ void operator()(Index i, Index j) const {
    weights(i, j) =
        Weight{vectors(i, j)} * (features.are_summed ? features.scale(j) : features.root(j));
    if (i == 0) offsets(0, j) = static_cast<Weight>(features.are_summed ? features.mean(j) : 1);
  }
};

__host__ __device__ inline double rounding_step(double squared_norm) {
  return 0x1p-30 * std::sqrt(squared_norm);
}

struct RoundWeights {
  Grid<double> squared_norms;
  Grid<double> weights;
  __host__ __device__ void operator()(Index i, Index j) const {
    const double step = rounding_step(squared_norms(0, i));
    weights(i, j) = step > 0 ? std::rint(weights(i, j) / step) : 0;
  }
};

template <class T, class Weight>
struct CenterProducts {
  Grid<Weight> products;
  Grid<Weight> weighted_offsets;
  Grid<double> squared_norms;  // null unless the weights were rounded
  Features<T> features;
  bool add;
  Grid<T> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    const double offset = weighted_offsets(i, 0);
    double value = features.are_summed
                       ? (products(i, j) - offset) * features.root(j)
                       : (products(i, j) - offset * features.mean(j)) * features.scale(j);
    if (squared_norms.data != nullptr) value *= rounding_step(squared_norms(0, i));
    out(i, j) = static_cast<T>(add ? out(i, j) + value : value);
  }
};

}  // namespace

template <class T, class Weight>
void CudaBackend::multiply_stored(MatrixView vectors, const Centered& b, MutableView out,
                                  bool add) {
  const bool is_bytes = b.raw.type == ElementType::uint8;
  const ElementType type = is_bytes ? ElementType::float64 : out.type;
  const Index count = vectors.rows;
  const Features<T> features{grid<T>(b.terms), grid<double>(b.roots), b.features_are_rows,
                             is_bytes ? 128.0 : 0};
  const Scratch left(pool_, type, count + 1, round_up(b.rows(), 4));
  const MutableView weights = left.view().row_range(0, count).col_range(0, b.rows());
  const MutableView offsets = left.view().row_range(count, 1).col_range(0, b.rows());
  for_each_item(
      stream(), count, b.rows(),
      Weigh<T, Weight>{grid<T>(vectors), features, grid<Weight>(weights), grid<Weight>(offsets)});

  const Scratch products(pool_, type, count, b.cols());
  const Scratch sums(pool_, ElementType::float64, is_bytes ? 3 : 0, count);
  const MutableView squared_norms = is_bytes ? sums.view().row_range(2, 1) : sums.view();
  if (is_bytes) {
    zero(sums.view());
    moments(weights.transposed(), sums.view().row_range(0, 1), sums.view().row_range(1, 2));
    for_each_item(stream(), count, b.rows(),
                  RoundWeights{grid<double>(squared_norms), grid<double>(weights)});
    zero(products.view());
    add_products_with_bytes(weights, b.raw, products.view());
  } else {
    // As in syrk, shorter sums are more accurate.
    const Index step = type == ElementType::float32 ? 8192 : b.rows();
    for (Index first = 0; first < b.rows(); first += step) {
      const Index depth = std::min(step, b.rows() - first);
      gemm(1, weights.col_range(first, depth), b.raw.row_range(first, depth), products.view(),
           first > 0);
    }
  }
  const Scratch weighted_offsets(pool_, type, count, 1);
  gemm(1, weights, offsets.transposed(), weighted_offsets.view(), false);
  for_each_item(stream(), count, b.cols(),
                CenterProducts<T, Weight>{
                    grid<Weight>(products.view()), grid<Weight>(weighted_offsets.view()),
                    grid<double>(squared_norms), features, add, grid<T>(out)});
}

void CudaBackend::apply_scatter(const Centered& a, MatrixView vectors, MutableView out) {
  // The scores of a panel of rows are held three times over.
  const Index step =
      std::max<Index>(64, pool_.budget(Index{1} << 30) / (64 * vectors.rows) / 64 * 64);
  const auto run = [&](auto entry, auto weight) {
    using T = decltype(entry);
    using Weight = decltype(weight);
    for (Index first = 0; first < a.rows(); first += step) {
      const Centered panel = a.row_range(first, std::min(step, a.rows() - first));
      const Scratch scores(pool_, out.type, vectors.rows, panel.rows());
      multiply_stored<T, Weight>(vectors, panel.transposed(), scores.view(), false);
      multiply_stored<T, Weight>(scores.view(), panel, out, first > 0);
    }
  };
  with_real_type(out.type, [&](auto entry) {
    a.raw.type == ElementType::uint8 ? run(entry, double{}) : run(entry, entry);
  });
}

}  // namespace gpupca::detail::cuda
