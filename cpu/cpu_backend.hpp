#pragma once

#include "core/backend/backend.hpp"
#include "cpu/kernels.hpp"

namespace gpupca::detail::cpu {

/// The backend on the host's cores. It holds no state, so each call of the library makes its own.
class CpuBackend final : public Backend {
 public:
  /// Beyond that order, eigh may reduce in two stages, since the matrix leaves the caches.
  CpuBackend(int threads, const Kernels& kernels, Index most_one_stage_order = 1800);

  [[nodiscard]] BackendKind kind() const override { return BackendKind::cpu; }
  [[nodiscard]] std::string description() const override;
  [[nodiscard]] CostModel costs() const override;
  [[nodiscard]] Capabilities capabilities() const override;
  [[nodiscard]] Index free_bytes() const override;

  void* allocate(Index bytes) override;
  void release(void* memory) noexcept override;
  void upload(MatrixView host, MutableView out) override { convert({host}, out); }
  void download(MatrixView in, MutableView host) override { convert({in}, host); }
  void synchronize() override {}

  void zero(MutableView out) override;
  void convert(const Centered& in, MutableView out) override;
  void accumulate(MatrixView in, MutableView total) override;
  void moments(MatrixView in, MatrixView shift, MutableView sums) override;
  void rounding_errors(MatrixView in, MatrixView shift, double scale, MutableView sums) override;
  void weighted_moments(MatrixView in, MatrixView shift, MatrixView roots,
                        MutableView sums) override;
  void replace_gaps(MatrixView gaps, MutableView estimates, MutableView data) override;
  void fill_random(Random random, double size, MutableView out) override;

  void gemm(double alpha, MatrixView a, MatrixView b, MutableView c, bool add) override;
  void centered_gemm(const Centered& a, const Centered& b, MutableView out) override;
  void syrk(const Centered& a, MutableView symmetric) override;
  void rounded_syrk(const Centered& a, std::optional<std::uint64_t> seed,
                    MutableView symmetric) override;
  void symm(MatrixView vectors, MatrixView symmetric, MutableView out) override;
  void byte_syrk(MatrixView a, MutableView symmetric) override;
  void byte_gemm(MatrixView a, MatrixView b, MutableView out) override;
  void sparse_gemm(const SparseView& a, MatrixView x, MutableView out) override;
  void keep_smallest(MatrixView products, MatrixView offsets, Index first, MutableView keys,
                     MutableView indices) override;
  void center_cross_product(MatrixView in, MatrixView terms, MutableView out) override;
  void apply_scatter(const Centered& a, MatrixView vectors, MutableView out) override;

  Index eigh(MatrixView symmetric, MutableView values, MutableView vectors, double enough) override;
  void svd(MatrixView matrix, MutableView values, MutableView vectors) override;
  void qr(MutableView vectors, MutableView factor, bool keep_q) override;

  /// symmetric += a' b, where that product is symmetric.
  void gemm_lower(MatrixView a, MatrixView b, MutableView symmetric);

 private:
  [[nodiscard]] bool holds_bytes(MatrixView in) const;
  [[nodiscard]] int threads_for_entries(MatrixView view) const;
  [[nodiscard]] int threads_for_flops(double flops) const;

  /// Shares out `in` among the threads, for add(a piece of it, its shift, its sums, its squares).
  template <class Add>
  void sum_columns(MatrixView in, MatrixView shift, MutableView sums, const Add& add);

  int threads_;
  const Kernels& kernels_;
  Index most_one_stage_order_;
};

}  // namespace gpupca::detail::cpu
