find_package(GTest REQUIRED)

# The library's own objects, so that the tests reach the backend seam. It needs no codec.
add_executable(
  gpupca-tests
  analysis/gallery_test.cpp
  analysis/outliers_test.cpp
  conformance/elementwise_test.cpp
  conformance/factorizations_test.cpp
  conformance/products_test.cpp
  eigen/lanczos_test.cpp
  eigen/syevd_test.cpp
  manifold/manifold_test.cpp
  model/model_test.cpp
  pca/attempts_test.cpp
  pca/contract_test.cpp
  pca/element_types_test.cpp
  pca/errors_test.cpp
  pca/fit_test.cpp
  pca/many_test.cpp
  pca/missing_test.cpp
  pca/quantized_test.cpp
  pca/ranks_test.cpp
  pca/sparse_test.cpp
  pca/streaming_test.cpp
  pca/weights_test.cpp
  plan/planner_test.cpp
  runtime/device_test.cpp
  runtime/machine_test.cpp
  support/contract_check.cpp
  support/dense.cpp
  support/hard_data.cpp
  support/heap_watch.cpp
  support/main.cpp
  support/targets.cpp)
gpupca_configure(gpupca-tests)
target_link_libraries(gpupca-tests PRIVATE gpupca_core gpupca_cpu GTest::gtest)
target_link_options(gpupca-tests PRIVATE
                    LINKER:--wrap=aligned_alloc,--wrap=free,--wrap=_Znwm,--wrap=_ZdlPv,--wrap=_ZdlPvm)
# Optimizing the tests themselves takes longer than it saves.
target_compile_options(gpupca-tests PRIVATE -O0)
set_source_files_properties(support/contract_check.cpp support/dense.cpp
                            PROPERTIES COMPILE_OPTIONS -O2)

if(GPUPCA_HAS_CUDA)
  # NVIDIA's headers, and none of its libraries.
  add_library(
    gpupca_mock OBJECT ${GPUPCA_CUDA_HOST_SOURCES} cuda_mock/cublas.cpp cuda_mock/cusolver.cpp
                         cuda_mock/cusparse.cpp cuda_mock/device.cpp cuda_mock/kernels.cpp
                         cuda_mock/runtime.cpp)
  gpupca_configure(gpupca_mock)
  target_include_directories(gpupca_mock SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gpupca_mock PUBLIC OpenMP::OpenMP_CXX LAPACK::LAPACK)
  target_sources(gpupca-tests PRIVATE cuda_mock/backend_test.cpp cuda_mock/sharing_test.cpp
                                      cuda_mock/strictness_test.cpp)
  target_link_libraries(gpupca-tests PRIVATE gpupca_mock)

  # A folder in which other programs meet the mock: a copy of libgpupca, the mock as the CUDA
  # module beside it, and a driver that shows one GPU.
  add_library(gpupca_mock_module MODULE)
  add_library(gpupca_mock_driver MODULE cuda_mock/driver.cpp)
  gpupca_configure(gpupca_mock_module)
  gpupca_configure(gpupca_mock_driver)
  target_link_libraries(gpupca_mock_module PRIVATE gpupca_mock)
  set_target_properties(gpupca_mock_module PROPERTIES OUTPUT_NAME gpupca_cuda
                                                        LIBRARY_OUTPUT_DIRECTORY on-the-mock)
  set_target_properties(gpupca_mock_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                                        LIBRARY_OUTPUT_DIRECTORY on-the-mock)
  add_custom_target(
    gpupca_mock_folder ALL
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:gpupca> on-the-mock/libgpupca.so
    DEPENDS gpupca gpupca_mock_module gpupca_mock_driver)

  # The real module, if the tests load it, must not bind to the mock's functions.
  target_link_options(gpupca-tests PRIVATE -Wl,--no-export-dynamic)
  set_source_files_properties(support/targets.cpp PROPERTIES COMPILE_DEFINITIONS GPUPCA_HAS_MOCK)
  add_dependencies(gpupca-tests gpupca_cuda)
endif()

# One process for each target, with one of the names that end each test's.
function(gpupca_test name filter)
  add_test(NAME ${name} COMMAND gpupca-tests --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ${ARGN})
endfunction()
gpupca_test(cpu "*-*/*mock:*/*gpu:OnTheMock.*:Planted.*")
# On a processor with nothing beyond AVX2, this would repeat the run above.
file(STRINGS /proc/cpuinfo newer_instructions REGEX "avx512|avx_vnni" LIMIT_COUNT 1)
if(newer_instructions)
  gpupca_test(cpu-avx2 "*Accuracy.*/cpu:*Manifold.*/cpu" ENVIRONMENT GPUPCA_MAX_ISA=avx2)
endif()
# Waking threads for each of its small products would take half of its time.
gpupca_test(cuda-on-the-mock "*/*mock:OnTheMock.*:Planted.*" ENVIRONMENT OMP_NUM_THREADS=1)
gpupca_test(cuda-on-a-gpu "*/*gpu")

if(TARGET gpupca_io)
  add_executable(gpupca-io-test io/io_test.cpp)
  target_compile_options(gpupca-io-test PRIVATE -O0)
  gpupca_configure(gpupca-io-test)
  target_link_libraries(gpupca-io-test PRIVATE gpupca_io GTest::gtest_main)
  add_test(NAME io COMMAND gpupca-io-test --gtest_brief=1)
endif()

add_subdirectory(views)
