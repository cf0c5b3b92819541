#include <algorithm>
#include <cstdint>

#include "core/base/arithmetic.hpp"
#include "core/base/sorted_list.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/for_each.hpp"

namespace gpupca::detail::cuda {
namespace {

template <class T>
struct Zero {
  Grid<T> out;
  __host__ __device__ void operator()(Index i, Index j) const { out(i, j) = 0; }
};

template <class From, class To>
struct Cast {
  Grid<const From> in;
  Grid<To> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    out(i, j) = static_cast<To>(in(i, j));
  }
};

template <class From, class To>
struct Center {
  Grid<const From> in;
  Grid<const To> terms;
  bool features_are_rows;
  Grid<To> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    const Index feature = features_are_rows ? i : j;
    const To shifted = static_cast<To>(in(i, j)) - terms(Centered::kShift, feature);
    out(i, j) = (shifted - terms(Centered::kRest, feature)) * terms(Centered::kScale, feature);
  }
};

template <class T>
struct Accumulate {
  Grid<const T> in;
  Grid<double> total;
  __host__ __device__ void operator()(Index i, Index j) const { total(i, j) += in(i, j); }
};

/// Each part sums every `parts`-th row of one column. Thrust's segmented reductions do not repeat
/// bit for bit; these two steps do.
template <class T>
struct PartialMoments {
  Grid<const T> in;
  Grid<const double> shift;
  Index rows;
  Index parts;
  Grid<double> partial;
  __host__ __device__ void operator()(Index part, Index j) const {
    double sum = 0;
    double squares = 0;
    for (Index i = part; i < rows; i += parts) {
      const double deviation = in(i, j) - shift(0, j);
      sum += deviation;
      squares += deviation * deviation;
    }
    partial(part, j) = sum;
    partial(parts + part, j) = squares;
  }
};

struct SumParts {
  Grid<double> partial;
  Index parts;
  Grid<double> sums;
  __host__ __device__ void operator()(Index moment, Index j) const {
    double sum = 0;
    for (Index part = 0; part < parts; ++part) sum += partial(moment * parts + part, j);
    sums(moment, j) = sum;
  }
};

template <class T>
struct FlagOthers {
  Grid<const T> in;
  Grid<std::int32_t> flag;
  __host__ __device__ void operator()(Index i, Index j) const {
    const T entry = in(i, j);
    const bool in_range = entry > -1.0 && entry < 256.0;
    const bool is_byte = in_range && static_cast<T>(static_cast<std::uint8_t>(entry)) == entry;
    if (!is_byte && flag(0, 0) == 0) flag(0, 0) = 1;  // every writer writes the same
  }
};

template <class From, class To>
struct CenterCrossProduct {
  Grid<const From> in;
  Grid<const double> t;  // u, v, f, g, w
  Grid<To> out;
  __host__ __device__ void operator()(Index i, Index j) const {
    if (j > i) return;
    const double whole = in(i, j) - t(0, i) * t(1, j) - t(1, i) * t(0, j);
    out(i, j) =
        static_cast<To>((whole - (t(2, i) * t(3, j) + t(3, i) * t(2, j))) * t(4, i) * t(4, j));
  }
};

template <class T>
struct KeepSmallest {
  Grid<const T> products;
  Grid<const double> offsets;
  Index cols;
  Index first;
  Index length;
  Grid<double> keys;
  Grid<std::int32_t> indices;
  __host__ __device__ void operator()(Index i, Index /*only*/) const {
    double worst = keys(i, length - 1);
    for (Index j = 0; j < cols; ++j) {
      const double key = offsets(0, j) - 2.0 * products(i, j);
      if (key > worst) continue;
      insert_sorted(&keys(i, 0), &indices(i, 0), length, key, static_cast<std::int32_t>(first + j));
      worst = keys(i, length - 1);
    }
  }
};

template <class From, class To>
void convert_typed(cudaStream_t stream, const Centered& in, MutableView out) {
  const auto run = [&](auto body) {
    for_each_entry(stream, out.rows, out.cols, lies_by_columns(out), body);
  };
  if (in.terms.empty()) {
    run(Cast<From, To>{grid<From>(in.raw), grid<To>(out)});
  } else if constexpr (std::is_floating_point_v<To>) {
    run(Center<From, To>{grid<From>(in.raw), grid<To>(in.terms), in.features_are_rows,
                         grid<To>(out)});
  }
}

}  // namespace

void CudaBackend::zero(MutableView out) {
  with_element_type(out.type, [&](auto entry) {
    using T = decltype(entry);
    for_each_entry(stream(), out.rows, out.cols, false, Zero<T>{grid<T>(out)});
  });
}

void CudaBackend::convert(const Centered& in, MutableView out) {
  with_element_type(in.raw.type, [&](auto entry) {
    using From = decltype(entry);
    if (out.type == ElementType::float32) return convert_typed<From, float>(stream(), in, out);
    if (out.type == ElementType::float64) return convert_typed<From, double>(stream(), in, out);
    if (out.type == ElementType::uint8) return convert_typed<From, std::uint8_t>(stream(), in, out);
    return convert_typed<From, From>(stream(), in, out);
  });
}

void CudaBackend::accumulate(MatrixView in, MutableView total) {
  with_element_type(in.type, [&](auto entry) {
    using T = decltype(entry);
    for_each_entry(stream(), in.rows, in.cols, false,
                   Accumulate<T>{grid<T>(in), grid<double>(total)});
  });
}

void CudaBackend::moments(MatrixView in, MatrixView shift, MutableView sums) {
  constexpr Index kThreads = Index{1} << 17;  // enough to fill a large GPU
  const Index parts = std::max<Index>(1, std::min({kThreads / in.cols, in.rows / 32, Index{2048}}));
  const Scratch partial(pool_, ElementType::float64, 2 * parts, in.cols);
  with_element_type(in.type, [&](auto entry) {
    using T = decltype(entry);
    for_each_entry(stream(), parts, in.cols, lies_by_columns(in),
                   PartialMoments<T>{grid<T>(in), grid<double>(shift), in.rows, parts,
                                     grid<double>(partial.view())});
  });
  for_each_entry(stream(), 2, in.cols, false,
                 SumParts{grid<double>(partial.view()), parts, grid<double>(sums)});
}

bool CudaBackend::holds_bytes(MatrixView in) {
  const Scratch flag(pool_, ElementType::int32, 1, 1);
  zero(flag.view());
  with_element_type(in.type, [&](auto entry) {
    using T = decltype(entry);
    if constexpr (!std::is_same_v<T, std::uint8_t>) {
      for_each_entry(stream(), in.rows, in.cols, lies_by_columns(in),
                     FlagOthers<T>{grid<T>(in), grid<std::int32_t>(flag.view())});
    }
  });
  std::int32_t others = 0;
  download(flag.view(), row_major(&others, 1, 1));
  return others == 0;
}

void CudaBackend::keep_smallest(MatrixView products, MatrixView offsets, Index first,
                                MutableView keys, MutableView indices) {
  const auto run = [&](auto entry) {
    using T = decltype(entry);
    for_each_entry(stream(), products.rows, 1, false,
                   KeepSmallest<T>{grid<T>(products), grid<double>(offsets), products.cols, first,
                                   keys.cols, grid<double>(keys), grid<std::int32_t>(indices)});
  };
  if (products.type == ElementType::int32) return run(std::int32_t{});
  with_real_type(products.type, run);
}

void CudaBackend::center_cross_product(MatrixView in, MatrixView terms, MutableView out) {
  const auto run = [&](auto from) {
    with_real_type(out.type, [&](auto to) {
      using From = decltype(from);
      using To = decltype(to);
      for_each_entry(
          stream(), in.rows, in.rows, false,
          CenterCrossProduct<From, To>{grid<From>(in), grid<double>(terms), grid<To>(out)});
    });
  };
  if (in.type == ElementType::int32) return run(std::int32_t{});
  with_real_type(in.type, run);
}

}  // namespace gpupca::detail::cuda
