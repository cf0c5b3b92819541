#pragma once

#include "gpupca/view.hpp"

/// Large products, through Eigen and BLAS, on as many threads as BlasThreads allows.
namespace gpupca::detail::cpu::blas {

/// c += alpha a b, where `c` has contiguous rows.
void gemm(double alpha, MatrixView a, MatrixView b, MutableView c);
/// out += vectors symmetric, from its lower triangle.
void symm(MatrixView vectors, MatrixView symmetric, MutableView out);
/// symmetric -= a' b + b' a in its lower triangle, all in float64 with contiguous rows.
void subtract_both_ways(MatrixView a, MatrixView b, MutableView symmetric);

}  // namespace gpupca::detail::cpu::blas
