add_library(
  gpupca_cpu OBJECT
  band.cpp
  blas.cpp
  cpu_backend.cpp
  eigh.cpp
  elementwise.cpp
  factorizations.cpp
  forks.cpp
  fused_product.cpp
  kernels.cpp
  packed_product.cpp
  products.cpp
  sparse.cpp
  threads.cpp
  tridiagonal.cpp)
gpupca_configure(gpupca_cpu)
# Highway includes it again for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(gpupca_cpu PUBLIC OpenMP::OpenMP_CXX LAPACK::LAPACK PkgConfig::GPUPCA_HWY
                      PRIVATE Eigen3::Eigen)
