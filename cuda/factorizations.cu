// A set of row vectors is, to cuSOLVER, a column-major matrix of column vectors. Its routines have
// no contract for NaN or huge entries; core/ has checked the data and scaled it to about 1.

#include <cmath>
#include <optional>

#include "core/base/narrow.hpp"
#include "core/base/table.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/grid.hpp"

#if CUSOLVER_VERSION >= 11701  // so that the module also loads beside an older cuSOLVER
#pragma weak cusolverDnXsyevBatched
#pragma weak cusolverDnXsyevBatched_bufferSize
#endif

namespace gpupca::detail::cuda {
namespace {

/// Beyond this order, Jacobi is slower than gesvd on spectra of many decades, and less accurate.
constexpr Index kMaxJacobiOrder = 64;

/// The lower triangle, with zeros above it.
template <class T>
struct LowerTriangle {
  Grid<const T> in;
  Grid<T> out;
  __host__ __device__ void operator()(Index i, Index j) const { out(i, j) = j <= i ? in(i, j) : 0; }
};

void copy_lower(cudaStream_t stream, MatrixView in, MutableView out) {
  with_real_type(out.type, [&](auto entry) {
    using T = decltype(entry);
    for_each_item(stream, out.rows, out.cols, LowerTriangle<T>{grid<T>(in), grid<T>(out)});
  });
}

cudaDataType data_type(ElementType type) {
  return type == ElementType::float32 ? CUDA_R_32F : CUDA_R_64F;
}

/// The last `count` rows, last first.
MatrixView last_rows(MatrixView view, Index count) {
  MatrixView reversed = view.row_range(view.rows - 1, count);
  reversed.row_stride = -view.row_stride;
  return reversed;
}

/// For the routines that count their workspace in entries, in an int.
template <class T, class Query>
auto in_entries(Query query) {
  return [query](std::size_t* device_bytes, std::size_t* /*host_bytes*/) {
    int entries = 0;
    const cusolverStatus_t status = query(&entries);
    *device_bytes = sizeof(T) * entries;
    return entries < 0 ? CUSOLVER_STATUS_INVALID_VALUE : status;
  };
}

}  // namespace

template <class Query, class Run>
void CudaBackend::factorize(const char* routine, const Query& query, const Run& run) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(query(&device_bytes, &host_bytes), routine);
  // An earlier call may use the host's workspace until the stream has finished it.
  if (statuses_.is_full() || (host_bytes > 0 && !statuses_.is_empty())) synchronize();
  if (host_bytes > host_workspace_.size()) host_workspace_.resize(host_bytes);
  std::optional<Scratch> larger;
  if (device_bytes > kSolverBytes)
    larger.emplace(pool_, ElementType::uint8, 1, static_cast<Index>(device_bytes));
  statuses_.record(routine, [&](int* info) {
    return run(larger ? larger->data() : solver_workspace_.get(), device_bytes,
               host_workspace_.data(), host_bytes, info);
  });
}

Index CudaBackend::eigh(MatrixView symmetric, MutableView values, MutableView vectors,
                        double /*enough*/) {
  const Index m = symmetric.rows;
  if (m > costs().most_eigh_order)
    throw BackendError(text("an eigenproblem of order ", m, " needs CUDA 13 or newer"));
  const Scratch all(pool_, symmetric.type, m, m);
  const Scratch ascending(pool_, symmetric.type, m, 1);
  copy_lower(stream(), symmetric, all.view());
  const cudaDataType type = data_type(symmetric.type);
  const auto call = [&](auto* routine) {
    return [&, routine](auto... rest) {
      return routine(solver_.get(), solver_params_.get(), CUSOLVER_EIG_MODE_VECTOR,
                     CUBLAS_FILL_MODE_UPPER, m, type, all.data(), m, type, ascending.data(), type,
                     rest...);
    };
  };
  factorize("Xsyevd", call(cusolverDnXsyevd_bufferSize), call(cusolverDnXsyevd));
  convert({last_rows(ascending.view(), vectors.rows).transposed()}, values);
  convert({last_rows(all.view(), vectors.rows)}, vectors);
  return vectors.rows;
}

Index CudaBackend::eigh_batch(MatrixView squares, MutableView values, MutableView vectors,
                              MutableView failures) {
  const Index m = squares.cols;
#if CUSOLVER_VERSION >= 11701
  if (solver_version_ >= 11701) {
    Index count = values.rows;
    const auto call = [&](auto* routine, void* matrices, void* ascending, auto... rest) {
      check(routine(solver_.get(), solver_params_.get(), CUSOLVER_EIG_MODE_VECTOR,
                    CUBLAS_FILL_MODE_UPPER, m, CUDA_R_64F, matrices, m, CUDA_R_64F, ascending,
                    CUDA_R_64F, rest..., count),
            "XsyevBatched");
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    for (;; count = (count + 1) / 2) {
      call(cusolverDnXsyevBatched_bufferSize, vectors.data, values.data, &device_bytes,
           &host_bytes);
      const Index bytes = static_cast<Index>(device_bytes) + 8 * count * (m + 1) * (m + 1);
      if (count == 1 || pool_.budget(bytes) == bytes) break;
    }
    const Scratch all(pool_, ElementType::float64, count * m, m);
    const Scratch ascending(pool_, ElementType::float64, count, m);
    const Scratch infos(pool_, ElementType::int32, count, 1);
    const Scratch workspace(pool_, ElementType::uint8, 1, static_cast<Index>(device_bytes) + 1);
    std::vector<std::byte> host_workspace(host_bytes);
    convert({squares.row_range(0, count * m)}, all.view());
    zero(infos.view());
    zero(workspace.view());  // one release gives wrong vectors otherwise
    call(cusolverDnXsyevBatched, all.data(), ascending.data(), workspace.data(), device_bytes,
         host_workspace.data(), host_bytes, static_cast<int*>(infos.data()));
    convert({ascending.view()}, values.row_range(0, count));
    convert({all.view()}, vectors.row_range(0, count * m));
    convert({infos.view()}, failures.row_range(0, count));
    synchronize();  // before the host's workspace goes
    return count;
  }
#endif
  const Scratch descending(pool_, ElementType::float64, m + 1, m);
  const MutableView found = descending.view().row_range(0, m);
  const MutableView found_values = descending.view().row_range(m, 1);
  eigh(squares.row_range(0, m), found_values, found, HUGE_VAL);
  convert({last_rows(found_values.transposed(), m).transposed()}, values.row_range(0, 1));
  convert({last_rows(found, m)}, vectors.row_range(0, m));
  zero(failures.row_range(0, 1));
  return 1;
}

void CudaBackend::eigh_many(MatrixView squares, MutableView values, MutableView vectors,
                            MutableView failures) {
  for (Index done = 0; done < values.rows;) {
    const auto rest = [&](auto stack) {
      const Index first = done * (stack.rows / values.rows);
      return stack.row_range(first, stack.rows - first);
    };
    done += eigh_batch(rest(squares), rest(values), rest(vectors), rest(failures));
  }
}

// U U' must be the identity and W W' diagonal, for W = U A, and W's rows must have the values as
// their norms: each well within the accuracy contract.
bool CudaBackend::is_svd_of(MatrixView matrix, MatrixView values, MatrixView vectors) {
  const Index m = matrix.rows;
  const Scratch images(pool_, ElementType::float64, m, m);
  const Scratch products(pool_, ElementType::float64, 2 * m + 1, m);
  gemm(1, vectors, matrix, images.view(), false);
  gemm(1, vectors, vectors.transposed(), products.view().row_range(0, m), false);
  gemm(1, images.view(), images.view().transposed(), products.view().row_range(m, m), false);
  convert({values}, products.view().row_range(2 * m, 1));
  Table found(2 * m + 1, m);
  download(products.view(), found.mutable_view());
  const double* s = &found(2 * m, 0);
  const double floor = 20 * epsilon_of(ElementType::float64) * s[0];
  bool holds = true;
  for (Index i = 0; i < m; ++i) {
    holds = holds && std::abs(std::sqrt(found(m + i, i)) - s[i]) <= 1e-11 * s[i] + floor;
    for (Index j = 0; j <= i; ++j) {
      holds = holds && std::abs(found(i, j) - (i == j ? 1 : 0)) <= 1e-12 &&
              (i == j || std::abs(found(m + i, j)) <= 1e-9 * s[i] * s[i] + floor * s[j]);
    }
  }
  return holds;
}

// cuSOLVER sees the matrix transposed, so its right singular vectors are the left ones wanted.
bool CudaBackend::jacobi_svd(MatrixView matrix, MutableView values, MutableView vectors) {
  const int m = narrow(matrix.rows);
  const Scratch copy(pool_, ElementType::float64, m, m);
  const Scratch unused(pool_, ElementType::float64, m, m);
  convert({matrix}, copy.view());
  const auto settings = created<Owned<gesvdjInfo_t, cusolverDnDestroyGesvdjInfo>>(
      "CreateGesvdjInfo", cusolverDnCreateGesvdjInfo);
  const auto call = [&](auto* routine, auto... rest) {
    return routine(solver_.get(), CUSOLVER_EIG_MODE_VECTOR, 1, m, m, copy.view().at<double>(), m,
                   values.at<double>(), unused.view().at<double>(), m, vectors.at<double>(),
                   narrow(vectors.row_stride), rest..., settings.get());
  };
  factorize("gesvdj", in_entries<double>([&](int* entries) {
              return call(cusolverDnDgesvdj_bufferSize, entries);
            }),
            [&](void* workspace, std::size_t bytes, void*, std::size_t, int* info) {
              return call(cusolverDnDgesvdj, static_cast<double*>(workspace),
                          static_cast<int>(bytes / sizeof(double)), info);
            });
  transfers_.synchronize();
  const int info = statuses_.take_last();
  statuses_.require_success();
  if (info < 0) throw BackendError(text("cuSOLVER's gesvdj failed with info = ", info));
  return info == 0 && is_svd_of(matrix, values, vectors);
}

void CudaBackend::svd(MatrixView matrix, MutableView values, MutableView vectors) {
  const Index m = matrix.rows;
  if (m <= kMaxJacobiOrder && jacobi_svd(matrix, values, vectors)) return;
  // gesvd gives left vectors as columns, so this copy is transposed.
  const Scratch copy(pool_, ElementType::float64, m, m);
  const Scratch unused(pool_, ElementType::float64, m, m);
  convert({matrix.transposed()}, copy.view());
  const auto call = [&](auto* routine) {
    return [&, routine](auto... rest) {
      return routine(solver_.get(), solver_params_.get(), 'A', 'N', m, m, CUDA_R_64F, copy.data(),
                     m, CUDA_R_64F, values.data, CUDA_R_64F, vectors.data, vectors.row_stride,
                     CUDA_R_64F, unused.data(), m, CUDA_R_64F, rest...);
    };
  };
  factorize("Xgesvd", call(cusolverDnXgesvd_bufferSize), call(cusolverDnXgesvd));
}

void CudaBackend::qr(MutableView vectors, MutableView factor, bool keep_q) {
  const Scratch tau(pool_, vectors.type, 1, vectors.rows);
  const cudaDataType type = data_type(vectors.type);
  const auto call = [&](auto* routine) {
    return [&, routine](auto... rest) {
      return routine(solver_.get(), solver_params_.get(), vectors.cols, vectors.rows, type,
                     vectors.data, vectors.row_stride, type, tau.data(), type, rest...);
    };
  };
  factorize("Xgeqrf", call(cusolverDnXgeqrf_bufferSize), call(cusolverDnXgeqrf));
  copy_lower(stream(), vectors.col_range(0, vectors.rows), factor);
  if (!keep_q) return;

  narrow(vectors.rows * vectors.row_stride);  // orgqr has no 64-bit form
  const auto form_q = [&](auto entry, auto* query, auto* routine) {
    using T = decltype(entry);
    const auto with = [&](auto* function, auto... rest) {
      return function(solver_.get(), narrow(vectors.cols), narrow(vectors.rows),
                      narrow(vectors.rows), static_cast<T*>(vectors.data),
                      narrow(vectors.row_stride), static_cast<T*>(tau.data()), rest...);
    };
    factorize("orgqr", in_entries<T>([&](int* entries) { return with(query, entries); }),
              [&](void* workspace, std::size_t bytes, void*, std::size_t, int* info) {
                return with(routine, static_cast<T*>(workspace),
                            static_cast<int>(bytes / sizeof(T)), info);
              });
  };
  if (type == CUDA_R_32F) return form_q(float{}, cusolverDnSorgqr_bufferSize, cusolverDnSorgqr);
  form_q(double{}, cusolverDnDorgqr_bufferSize, cusolverDnDorgqr);
}

}  // namespace gpupca::detail::cuda
