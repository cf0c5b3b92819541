#pragma once

#include <cstddef>
#include <vector>

#include "core/backend/backend.hpp"
#include "cuda/checks.hpp"
#include "cuda/pool.hpp"
#include "cuda/primary_context.hpp"
#include "cuda/slices.hpp"
#include "cuda/statuses.hpp"
#include "cuda/transfers.hpp"

namespace gpupca::detail::cuda {

/// The backend on one GPU. All its work runs on one stream of its own. One thread at a time.
class CudaBackend final : public Backend {
 public:
  CudaBackend(int device, cudaStream_t callers_stream);
  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() override;

  [[nodiscard]] BackendKind kind() const override { return BackendKind::cuda; }
  [[nodiscard]] std::string description() const override;
  [[nodiscard]] CostModel costs() const override;
  [[nodiscard]] Capabilities capabilities() const override;
  [[nodiscard]] Index free_bytes() const override;

  void enter(int host_threads) override;
  void leave() noexcept override;
  void require_accessible(MatrixView view) override;

  void* allocate(Index bytes) override { return pool_.allocate(bytes); }
  void release(void* memory) noexcept override;
  void upload(MatrixView host, MutableView out) override { transfers_.upload(host, out); }
  void download(MatrixView in, MutableView host) override;
  void synchronize() override;

  void zero(MutableView out) override;
  void convert(const Centered& in, MutableView out) override;
  void accumulate(MatrixView in, MutableView total) override;
  void moments(MatrixView in, MatrixView shift, MutableView sums) override;
  void rounding_errors(MatrixView in, MatrixView shift, double scale, MutableView sums) override;
  void weighted_moments(MatrixView in, MatrixView shift, MatrixView roots,
                        MutableView sums) override;
  void replace_gaps(MatrixView gaps, MutableView estimates, MutableView data) override;
  void fill_random(Random random, double size, MutableView out) override;
  bool mirror(MutableView symmetric) override;

  void gemm(double alpha, MatrixView a, MatrixView b, MutableView c, bool add) override;
  void syrk(const Centered& plain, MutableView symmetric) override;
  void symm(MatrixView vectors, MatrixView symmetric, MutableView out) override;
  void byte_syrk(MatrixView a, MutableView symmetric) override;
  void byte_gemm(MatrixView a, MatrixView b, MutableView out) override;
  void rounded_syrk(const Centered& a, std::optional<std::uint64_t> seed,
                    MutableView symmetric) override;
  void apply_scatter(const Centered& a, MatrixView vectors, MutableView out) override;
  void sparse_gemm(const SparseView& a, MatrixView x, MutableView out) override;
  void keep_smallest(MatrixView products, MatrixView offsets, Index first, MutableView keys,
                     MutableView indices) override;
  void center_cross_product(MatrixView in, MatrixView terms, MutableView out) override;

  Index eigh(MatrixView symmetric, MutableView values, MutableView vectors, double enough) override;
  void svd(MatrixView matrix, MutableView values, MutableView vectors) override;
  void qr(MutableView vectors, MutableView factor, bool keep_q) override;

  void syrk_many(MatrixView a, MutableView squares, Index count) override;
  void eigh_many(MatrixView squares, MutableView values, MutableView vectors,
                 MutableView failures) override;

 private:
  /// cuSOLVER asks for 6 MiB for a QR of any size. So the backend keeps this much for it, outside
  /// the calls' memory limits.
  static constexpr std::size_t kSolverBytes = std::size_t{16} << 20;

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// out = rows cols', or out += rows cols', for rows of Slices and an aligned int32 `out`.
  void int8_gemm(MatrixView rows, MatrixView cols, MutableView out, bool add);
  /// out += rows cols', for an `out` of any alignment, which may lack the padding.
  void add_int8_products(MatrixView rows, MatrixView cols, MutableView out);
  /// Whether the int8 product gives a known answer. Some releases of cuBLAS do not.
  bool int8_is_exact();

  /// out += L' R in float64, for the columns of `left` from `first` on and the first of `right`.
  void add_sliced_products(const Slices& left, Index first, const Slices& right, MutableView out);
  /// rounded_syrk of what Slices takes at once. It adds nothing and returns false on overflow.
  bool add_rounded_panel(const Centered& a, std::optional<std::uint64_t> seed,
                         MutableView symmetric);
  /// out += integers (bytes - 128), where `integers` are float64 and at most 2^30 in size.
  void add_products_with_bytes(MatrixView integers, MatrixView bytes, MutableView out);
  /// out = vectors b, or out += vectors b, without a converted copy of b.
  template <class T, class Weight>
  void multiply_stored(MatrixView vectors, const Centered& b, MutableView out, bool add);

  /// Calls query(device bytes, host bytes), then run(workspace, bytes, host workspace, bytes,
  /// info).
  template <class Query, class Run>
  void factorize(const char* routine, const Query& query, const Run& run);
  bool jacobi_svd(MatrixView matrix, MutableView values, MutableView vectors);
  bool is_svd_of(MatrixView matrix, MatrixView values, MatrixView vectors);
  /// eigh_many of as many leading matrices as the memory limit allows. Returns their number.
  Index eigh_batch(MatrixView squares, MutableView values, MutableView vectors,
                   MutableView failures);

  PrimaryContext context_;
  int device_;
  cudaDeviceProp properties_;
  int solver_version_;  // of the library that was loaded, which may be older than the headers
  fitted::GpuModel model_;
  cudaStream_t callers_stream_;
  Stream stream_;
  Event callers_work_;
  Pool pool_;
  Statuses statuses_;
  Transfers transfers_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Owned<cusolverDnParams_t, cusolverDnDestroyParams> solver_params_;
  Owned<cusparseHandle_t, cusparseDestroy> sparse_;  // created on first need
  Owned<void*, cudaFree> solver_workspace_;
  std::vector<std::byte> host_workspace_;
  bool use_int8_ = true;
  bool is_testing_int8_ = false;
};

}  // namespace gpupca::detail::cuda
