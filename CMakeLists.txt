cmake_minimum_required(VERSION 3.25)
project(
  gpupca
  VERSION 0.1.0
  DESCRIPTION "Exact, fast principal component analysis on CPUs and GPUs"
  LANGUAGES C CXX)

set(GPUPCA_CUDA AUTO CACHE STRING "Build the CUDA module: AUTO, ON or OFF")
set_property(CACHE GPUPCA_CUDA PROPERTY STRINGS AUTO ON OFF)
set(GPUPCA_MPI AUTO CACHE STRING "Build gpupca-mpi: AUTO, ON or OFF")
set_property(CACHE GPUPCA_MPI PROPERTY STRINGS AUTO ON OFF)
option(GPUPCA_IO "Build libgpupca_io and the programs" ON)
option(GPUPCA_PYTHON "Build the Python package" OFF)
option(GPUPCA_TESTS "Build the tests, and the driver of the scripts in bench/" ${PROJECT_IS_TOP_LEVEL})
option(GPUPCA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUPCA_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(core)
add_subdirectory(cpu)
add_subdirectory(cuda)
if(GPUPCA_IO OR GPUPCA_PYTHON)
  add_subdirectory(io)
endif()
if(GPUPCA_IO)
  add_subdirectory(apps)
  add_subdirectory(bench)
endif()
if(GPUPCA_PYTHON)
  add_subdirectory(python)
endif()
if(GPUPCA_TESTS AND GPUPCA_IO)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/Install.cmake)
