// All device code as one translation unit: nvcc parses the headers once for each architecture and
// file. NOLINTBEGIN(bugprone-suspicious-include)
#include "cuda/elementwise.cu"
#include "cuda/factorizations.cu"
#include "cuda/int8_gemm.cu"
#include "cuda/integer_products.cu"
#include "cuda/moments.cu"
#include "cuda/neighbors.cu"
#include "cuda/scatter.cu"
#include "cuda/slices.cu"
// NOLINTEND(bugprone-suspicious-include)
