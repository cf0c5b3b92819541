// All device code as one translation unit: nvcc parses the headers once for each architecture and
// file. NOLINTBEGIN(bugprone-suspicious-include)
#include "cuda/byte_product.cu"
#include "cuda/elementwise.cu"
#include "cuda/factorizations.cu"
// NOLINTEND(bugprone-suspicious-include)
