# Nothing that is timed is compiled here, and the headers are slow to optimize.
add_library(gpupca_face_like OBJECT face_like.cpp)
gpupca_configure(gpupca_face_like)
target_link_libraries(gpupca_face_like PUBLIC OpenMP::OpenMP_CXX)

function(gpupca_bench_program name)
  add_executable(${name} ${ARGN})
  gpupca_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE gpupca gpupca_face_like CLI11::CLI11
                                        nlohmann_json::nlohmann_json)
  if(GPUPCA_HAS_CUDA)
    # The static runtime, so that the program starts where there is no toolkit.
    target_compile_definitions(${name} PRIVATE GPUPCA_HAS_CUDA)
    target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  endif()
endfunction()

find_package(benchmark REQUIRED)
file(READ workloads.txt workloads)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS workloads.txt)
file(CONFIGURE OUTPUT workloads.hpp CONTENT "constexpr const char* kWorkloads = R\"(@workloads@)\";")
gpupca_bench_program(gpupca-bench main.cpp measurement.cpp stages.cpp tables.cpp
                     ../apps/option_values.cpp)
target_include_directories(gpupca-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gpupca-bench PRIVATE gpupca::io benchmark::benchmark fmt::fmt)
install(TARGETS gpupca-bench)

if(GPUPCA_TESTS)
  gpupca_bench_program(gpupca-time-fit time_fit.cpp)
endif()

# It has the library's own objects, so that it reaches the backend's operations.
if(GPUPCA_TESTS AND GPUPCA_HAS_CUDA)
  add_executable(gpupca-time-kernels kernels/time_kernels.cpp)
  gpupca_configure(gpupca-time-kernels)
  target_compile_options(gpupca-time-kernels PRIVATE -O0)
  target_compile_definitions(gpupca-time-kernels PRIVATE GPUPCA_HAS_CUDA)
  target_link_libraries(gpupca-time-kernels PRIVATE gpupca_core gpupca_cpu CUDA::cudart_static
                                                    nlohmann_json::nlohmann_json)
endif()
