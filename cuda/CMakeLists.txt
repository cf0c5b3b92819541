if(NOT GPUPCA_HAS_CUDA)
  return()
endif()

set(host_sources cuda_backend.cpp pool.cpp products.cpp sparse_product.cpp statuses.cpp
                 transfers.cpp)

add_library(gpupca_cuda MODULE ${host_sources} device_code.cu)
gpupca_configure(gpupca_cuda)
set_target_properties(gpupca_cuda PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_libraries(gpupca_cuda PRIVATE CUDA::cuda_driver CUDA::cudart CUDA::cublas
                                          CUDA::cusolver CUDA::cusparse
                                          OpenMP::OpenMP_CXX)
target_link_options(gpupca_cuda PRIVATE -Wl,--no-undefined)
# A host-only call in device code is only a warning, and leaves the kernel empty: always an error
# here. CMake 3.25.1 cannot select C++20 for nvcc itself.
target_compile_options(
  gpupca_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:-Werror all-warnings>")
# CMake leaves the toolkit's folder out of the run path, though the loader seldom knows it.
set_property(TARGET gpupca_cuda APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
set_property(TARGET gpupca_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
if(NOT PROJECT_IS_TOP_LEVEL) # a parent project may build only the targets that it links
  add_dependencies(gpupca gpupca_cuda)
endif()
install(TARGETS gpupca_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT cuda)

# The tests compile the same sources for the host.
list(TRANSFORM host_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(GPUPCA_CUDA_HOST_SOURCES ${host_sources} PARENT_SCOPE)
