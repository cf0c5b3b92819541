cmake_minimum_required(VERSION 3.25)
project(quickstart LANGUAGES CXX)

# An installed gpupca, or with -DGPUPCA_GIT_URL=... one that is built along with this project.
if(GPUPCA_GIT_URL)
  set(GPUPCA_GIT_TAG main CACHE STRING "The branch, tag or commit to build")
  include(FetchContent)
  FetchContent_Declare(gpupca GIT_REPOSITORY ${GPUPCA_GIT_URL} GIT_TAG ${GPUPCA_GIT_TAG})
  FetchContent_MakeAvailable(gpupca)
else()
  find_package(gpupca REQUIRED)
endif()

add_executable(quickstart quickstart.cpp)
target_link_libraries(quickstart PRIVATE gpupca::gpupca)
