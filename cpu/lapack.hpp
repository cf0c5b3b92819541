#pragma once

// The LAPACK routines in use, by their Fortran names, so that any vendor's library serves. The
// trailing sizes are the lengths of the character arguments.

#include <cstddef>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail::cpu {

inline constexpr int kLapackBlock = 64;

inline void check(int info, const char* routine) {
  if (info != 0) throw BackendError(text("LAPACK's ", routine, " failed with info = ", info));
}

template <class T>
struct LapackTypes {
  using Stedc = void(const char* compz, const int* n, T* d, T* e, T* z, const int* ldz, T* work,
                     const int* lwork, int* iwork, const int* liwork, int* info, std::size_t);
  using Geqrt = void(const int* m, const int* n, const int* nb, T* a, const int* lda, T* t,
                     const int* ldt, T* work, int* info);
  using Geqlf = void(const int* m, const int* n, T* a, const int* lda, T* tau, T* work,
                     const int* lwork, int* info);
  using Orgqr = void(const int* m, const int* n, const int* k, T* a, const int* lda, const T* tau,
                     T* work, const int* lwork, int* info);
  using Gesdd = void(const char* jobz, const int* m, const int* n, T* a, const int* lda, T* s, T* u,
                     const int* ldu, T* vt, const int* ldvt, T* work, const int* lwork, int* iwork,
                     int* info, std::size_t);
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
LapackTypes<float>::Geqrt sgeqrt_;
LapackTypes<float>::Geqlf sgeqlf_;
LapackTypes<float>::Orgqr sorgqr_;
LapackTypes<double>::Stedc dstedc_;
LapackTypes<double>::Geqrt dgeqrt_;
LapackTypes<double>::Geqlf dgeqlf_;
LapackTypes<double>::Orgqr dorgqr_;
LapackTypes<double>::Gesdd dgesdd_;
}
// NOLINTEND(readability-identifier-naming)

template <class T>
struct Lapack;

template <>
struct Lapack<float> {
  static constexpr auto* geqrt = sgeqrt_;
  static constexpr auto* geqlf = sgeqlf_;
  static constexpr auto* orgqr = sorgqr_;
};

template <>
struct Lapack<double> {
  static constexpr auto* geqrt = dgeqrt_;
  static constexpr auto* geqlf = dgeqlf_;
  static constexpr auto* orgqr = dorgqr_;
};

}  // namespace gpupca::detail::cpu
