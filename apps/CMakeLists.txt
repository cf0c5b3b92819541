add_executable(gpupca_command command_line.cpp commands.cpp console.cpp main.cpp output.cpp
                              summaries.cpp)
gpupca_configure(gpupca_command)
set_target_properties(gpupca_command PROPERTIES OUTPUT_NAME gpupca)
target_link_libraries(gpupca_command PRIVATE gpupca::io CLI11::CLI11 fmt::fmt
                                             nlohmann_json::nlohmann_json)
# It runs once, in microseconds, and CLI11 is slow to optimise.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
install(TARGETS gpupca_command)

add_executable(gpupca-synthetic-faces synthetic_faces.cpp)
gpupca_configure(gpupca-synthetic-faces)
target_link_libraries(gpupca-synthetic-faces PRIVATE gpupca::io fmt::fmt)
