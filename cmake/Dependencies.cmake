find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GPUPCA_HWY REQUIRED IMPORTED_TARGET libhwy>=1.0.3)

# Debian keeps each threading variant of OpenBLAS in its own folder. The OpenMP one shares our
# threads; any other starts a second pool that competes with them.
find_path(GPUPCA_OPENBLAS_OPENMP_DIR libopenblas.so
          PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
if(GPUPCA_OPENBLAS_OPENMP_DIR AND NOT BLA_VENDOR)
  set(BLA_VENDOR OpenBLAS)
  foreach(part BLAS LAPACK)
    set(${part}_openblas_LIBRARY ${GPUPCA_OPENBLAS_OPENMP_DIR}/libopenblas.so CACHE FILEPATH "")
  endforeach()
endif()
find_package(LAPACK REQUIRED)

if(GPUPCA_IO OR GPUPCA_PYTHON)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
  pkg_check_modules(GPUPCA_ZIP REQUIRED IMPORTED_TARGET libzip zlib)
endif()
if(GPUPCA_IO)
  find_package(CLI11 REQUIRED)
  find_package(FastFloat REQUIRED)
  pkg_check_modules(GPUPCA_CODECS REQUIRED IMPORTED_TARGET libexif libjpeg matio spng stb)
endif()
