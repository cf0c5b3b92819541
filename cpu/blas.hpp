#pragma once

#include "gpupca/view.hpp"

/// Large products, through Eigen and BLAS, on as many threads as BlasThreads allows.
namespace gpupca::cpu::blas {

/// c += alpha a b, where `c` has contiguous rows.
void gemm(double alpha, MatrixView a, MatrixView b, MutableView c);
/// out += vectors square, from the square's lower triangle.
void symm(MatrixView vectors, MatrixView square, MutableView out);

}  // namespace gpupca::cpu::blas
