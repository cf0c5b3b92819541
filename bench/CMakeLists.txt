add_executable(gpupca-time-fit face_like.cpp time_fit.cpp)
gpupca_configure(gpupca-time-fit)
target_link_libraries(gpupca-time-fit PRIVATE gpupca CLI11::CLI11 nlohmann_json::nlohmann_json
                                              OpenMP::OpenMP_CXX)
# Nothing that is timed is in this file, and its headers are slow to optimise.
set_source_files_properties(time_fit.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(GPUPCA_HAS_CUDA)
  target_compile_definitions(gpupca-time-fit PRIVATE GPUPCA_HAS_CUDA)
  target_link_libraries(gpupca-time-fit PRIVATE CUDA::cudart)
endif()
