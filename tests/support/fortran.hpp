#pragma once

// BLAS and LAPACK for the tests' own arithmetic, besides the routines in cpu/lapack.hpp.

#include <cstddef>

#include "cpu/lapack.hpp"

namespace gpupca::test {

template <class T>
using Syevd = void(const char* jobz, const char* uplo, const int* n, T* a, const int* lda, T* w,
                   T* work, const int* lwork, int* iwork, const int* liwork, int* info, std::size_t,
                   std::size_t);

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc, std::size_t, std::size_t);
void sger_(const int* m, const int* n, const float* alpha, const float* x, const int* incx,
           const float* y, const int* incy, float* a, const int* lda);
void dgesvd_(const char* jobu, const char* jobvt, const int* m, const int* n, double* a,
             const int* lda, double* s, double* u, const int* ldu, double* vt, const int* ldvt,
             double* work, const int* lwork, int* info, std::size_t, std::size_t);
cpu::LapackTypes<float>::Geqlf sgeqrf_;  // the same arguments
cpu::LapackTypes<double>::Geqlf dgeqrf_;
Syevd<float> ssyevd_;
Syevd<double> dsyevd_;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpupca::test
