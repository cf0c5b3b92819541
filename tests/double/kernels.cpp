// The backend's device code, compiled for Thrust's host system.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "cuda/byte_product.cu"
#include "cuda/elementwise.cu"
#include "cuda/factorizations.cu"
// NOLINTEND(bugprone-suspicious-include)
