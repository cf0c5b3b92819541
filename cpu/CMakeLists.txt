add_library(
  gpupca_cpu OBJECT
  cpu_backend.cpp
  eigh/band.cpp
  eigh/eigh.cpp
  eigh/kernels.cpp
  eigh/tridiagonal.cpp
  elementwise.cpp
  factorizations.cpp
  forks.cpp
  kernels.cpp
  known_answers.cpp
  products/fused_product.cpp
  products/packed_product.cpp
  products/products.cpp
  products/rounded_product.cpp
  products/sparse_product.cpp
  products/thin_kernels.cpp
  sparse.cpp
  threads.cpp)
gpupca_configure(gpupca_cpu)
gpupca_unity_by_folder(gpupca_cpu)
# Highway includes these again for each instruction set.
set_source_files_properties(kernels.cpp eigh/kernels.cpp products/thin_kernels.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(gpupca_cpu PUBLIC OpenMP::OpenMP_CXX LAPACK::LAPACK PkgConfig::GPUPCA_HWY
                      PRIVATE Eigen3::Eigen)
