#include "cuda/cuda_backend.hpp"

namespace gpupca::detail::cuda {

// Of cuSPARSE's algorithms, only CSR_ALG3 repeats bit for bit, and it takes no transposed matrix.
void CudaBackend::sparse_gemm(const SparseView& a, MatrixView x, MutableView out) {
  if (a.capacity == 0) return zero(out);
  if (!sparse_) {
    auto handle = created<decltype(sparse_)>("cusparseCreate", cusparseCreate);
    check(cusparseSetStream(handle.get(), stream()), "cusparseSetStream");
    sparse_ = std::move(handle);
  }
  const cusparseIndexType_t index =
      a.index_type == IndexType::int32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
  const auto matrix = created<Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat>>(
      "cusparseCreateConstCsr", cusparseCreateConstCsr, a.rows, a.cols, a.capacity, a.offsets,
      a.indices, a.values, index, index, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  const auto describe = [](MatrixView view) {
    return created<Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>>(
        "cusparseCreateDnMat", cusparseCreateDnMat, view.rows, view.cols, view.row_stride,
        const_cast<void*>(view.data), CUDA_R_64F, CUSPARSE_ORDER_ROW);
  };
  const auto vectors = describe(x);
  const auto products = describe(out);
  const double one = 1;
  const double none = 0;
  const auto call = [&](auto* routine, auto last) {
    check(routine(sparse_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                  &one, matrix.get(), vectors.get(), &none, products.get(), CUDA_R_64F,
                  CUSPARSE_SPMM_CSR_ALG3, last),
          "SpMM");
  };
  std::size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  const Scratch workspace(pool_, ElementType::uint8, 1, static_cast<Index>(bytes));
  zero(out);  // so that no old NaN is multiplied by 0
  call(cusparseSpMM_preprocess, workspace.data());
  call(cusparseSpMM, workspace.data());
}

}  // namespace gpupca::detail::cuda
