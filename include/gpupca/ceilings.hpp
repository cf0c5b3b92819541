#pragma once

#include "gpupca/context.hpp"

namespace gpupca {

/// What a backend does in a second on large operands. A multiply-add counts as two operations.
struct Ceilings {
  double gemm_float32 = 0;
  double gemm_float64 = 0;
  double gemm_bytes = 0;  ///< 0 where there is no integer product
  double bandwidth = 0;   ///< bytes read from its memory
  double upload = 0;      ///< bytes sent from the host; 0 on the CPU
};

/// Measures the CPU, or the GPU if the context asks for cuda. It takes about a second.
GPUPCA_API Ceilings measure_ceilings(const Context& context);

/// Measures the same backend for a Profile. It takes a few seconds, and wants an idle machine.
GPUPCA_API Rates measure_rates(const Context& context);

}  // namespace gpupca
