# The tests of <gpupca/eigen.hpp> and <gpupca/opencv.hpp>. This folder is also a project by itself,
# which tests an installed gpupca.
cmake_minimum_required(VERSION 3.25)
project(views LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(gpupca REQUIRED)
  find_package(GTest REQUIRED)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()

add_executable(gpupca-views-test eigen_test.cpp)
target_compile_options(gpupca-views-test PRIVATE -O0 -Wall -Wextra -Wpedantic)
target_link_libraries(gpupca-views-test PRIVATE gpupca::gpupca Eigen3::Eigen GTest::gtest_main)

find_path(GPUPCA_OPENCV_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4)
find_library(GPUPCA_OPENCV_CORE opencv_core)
if(GPUPCA_OPENCV_HEADERS AND GPUPCA_OPENCV_CORE)
  target_sources(gpupca-views-test PRIVATE opencv_test.cpp)
  target_include_directories(gpupca-views-test SYSTEM PRIVATE ${GPUPCA_OPENCV_HEADERS})
  target_link_libraries(gpupca-views-test PRIVATE ${GPUPCA_OPENCV_CORE})
endif()
add_test(NAME views COMMAND gpupca-views-test --gtest_brief=1)
