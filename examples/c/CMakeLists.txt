cmake_minimum_required(VERSION 3.25)
project(c_example LANGUAGES C)

find_package(gpupca REQUIRED)
add_executable(example example.c)
target_link_libraries(example PRIVATE gpupca::c)
