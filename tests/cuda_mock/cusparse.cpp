#include <cusparse.h>

#include "tests/cuda_mock/device.hpp"

using namespace cuda_mock;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cusparseContext {
  int device = current_device();
  cudaStream_t stream = nullptr;
};

struct cusparseSpMatDescr {
  Index rows, cols, count;
  const void *offsets, *indices, *values;
  cusparseIndexType_t index_type;
  mutable const void* preprocessed = nullptr;  // the workspace that has its analysis
};

struct cusparseDnMatDescr {
  Index rows, cols, stride;
  void* values;
};

namespace {

template <class Body>
cusparseStatus_t sparse_call(const Body& body) {
  return api_call<cusparseStatus_t>(
      {CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_NOT_SUPPORTED,
       CUSPARSE_STATUS_EXECUTION_FAILED, CUSPARSE_STATUS_ALLOC_FAILED},
      body);
}

template <class Object>
cusparseStatus_t destroy_sparse(const Object* object) {
  require_running();
  delete object;
  return CUSPARSE_STATUS_SUCCESS;
}

Index workspace_bytes(cusparseConstSpMatDescr_t a) { return 4 * a->rows + 40; }

void require_repeatable(cusparseOperation_t op_a, cusparseOperation_t op_b, cudaDataType type,
                        cusparseSpMMAlg_t algorithm) {
  require(algorithm == CUSPARSE_SPMM_CSR_ALG3, "a sparse product that need not repeat");
  require(op_a == CUSPARSE_OPERATION_NON_TRANSPOSE && op_b == op_a, "CSR_ALG3 with a transpose");
  require(type == CUDA_R_64F, "the mock's SpMM is float64");
}

template <class I>
void multiply_csr(double alpha, const cusparseSpMatDescr& a, const cusparseDnMatDescr& b,
                  double beta, const cusparseDnMatDescr& c) {
  require(a.cols == b.rows && a.rows == c.rows && b.cols == c.cols, "shapes that do not match");
  const I* offsets = matrix<I>(a.offsets, a.rows + 1, 1, a.rows + 1);
  const I* indices = matrix<I>(a.indices, a.count, 1, a.count);
  const double* values = matrix<double>(a.values, a.count, 1, a.count);
  const double* x = matrix<double>(b.values, b.cols, b.rows, b.stride);
  auto* out = matrix<double>(c.values, c.cols, c.rows, c.stride);
  require(offsets[0] == 0 && offsets[a.rows] == a.count, "offsets that do not span the entries");
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < c.cols; ++j) out[i * c.stride + j] *= beta;
    for (Index at = offsets[i]; at < offsets[i + 1]; ++at) {
      if (indices[at] < 0 || indices[at] >= a.cols ||
          (at > offsets[i] && indices[at] <= indices[at - 1]))
        require(false, "indices out of range or out of order");
      for (Index j = 0; j < c.cols; ++j)
        out[i * c.stride + j] += alpha * values[at] * x[indices[at] * b.stride + j];
    }
  }
}

}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t status) {
  return status == CUSPARSE_STATUS_EXECUTION_FAILED ? "execution failed" : "invalid value";
}

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  return sparse_call([&] { *handle = new cusparseContext; });
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return destroy_sparse(handle); }
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t a) { return destroy_sparse(a); }
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t a) { return destroy_sparse(a); }

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return sparse_call([&] { handle->stream = stream; });
}

cusparseStatus_t cusparseCreateConstCsr(cusparseConstSpMatDescr_t* a, int64_t rows, int64_t cols,
                                        int64_t count, const void* offsets, const void* indices,
                                        const void* values, cusparseIndexType_t offset_type,
                                        cusparseIndexType_t index_type, cusparseIndexBase_t base,
                                        cudaDataType type) {
  return sparse_call([&] {
    require(offset_type == index_type && base == CUSPARSE_INDEX_BASE_ZERO && type == CUDA_R_64F,
            "the mock's CSR is float64, from 0, with one type of index");
    *a = new cusparseSpMatDescr{rows, cols, count, offsets, indices, values, index_type};
  });
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* a, int64_t rows, int64_t cols,
                                     int64_t stride, void* values, cudaDataType type,
                                     cusparseOrder_t order) {
  return sparse_call([&] {
    require(type == CUDA_R_64F && order == CUSPARSE_ORDER_ROW,
            "the mock's dense operands are float64 rows");
    *a = new cusparseDnMatDescr{rows, cols, stride, values};
  });
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseOperation_t op_a,
                                         cusparseOperation_t op_b, const void*,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t,
                                         const void*, cusparseDnMatDescr_t, cudaDataType type,
                                         cusparseSpMMAlg_t algorithm, size_t* bytes) {
  return sparse_call([&] {
    require_repeatable(op_a, op_b, type, algorithm);
    *bytes = workspace_bytes(a);
  });
}

cusparseStatus_t cusparseSpMM_preprocess(cusparseHandle_t handle, cusparseOperation_t op_a,
                                         cusparseOperation_t op_b, const void*,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t,
                                         const void*, cusparseDnMatDescr_t, cudaDataType type,
                                         cusparseSpMMAlg_t algorithm, void* workspace) {
  return sparse_call([&] {
    require_repeatable(op_a, op_b, type, algorithm);
    launch_on(handle->stream);
    poison(resolve(workspace, workspace_bytes(a)).get(), workspace_bytes(a));
    a->preprocessed = workspace;
  });
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t op_a,
                              cusparseOperation_t op_b, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType type,
                              cusparseSpMMAlg_t algorithm, void* workspace) {
  return sparse_call([&] {
    require_repeatable(op_a, op_b, type, algorithm);
    require(handle->device == current_device(),
            "a cuSPARSE handle of a device that is not current");
    require(a->preprocessed == workspace, "a workspace that has not been preprocessed");
    launch_on(handle->stream);
    (a->index_type == CUSPARSE_INDEX_32I
         ? multiply_csr<std::int32_t>
         : multiply_csr<std::int64_t>)(*static_cast<const double*>(alpha), *a, *b,
                                       *static_cast<const double*>(beta), *c);
  });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
