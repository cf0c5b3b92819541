add_executable(gpupca_command commands.cpp main.cpp output.cpp)
gpupca_configure(gpupca_command)
set_target_properties(gpupca_command PROPERTIES OUTPUT_NAME gpupca)
target_link_libraries(gpupca_command PRIVATE gpupca::io CLI11::CLI11 fmt::fmt
                                             nlohmann_json::nlohmann_json)
install(TARGETS gpupca_command)

add_executable(gpupca-synthetic-faces synthetic_faces.cpp)
gpupca_configure(gpupca-synthetic-faces)
target_link_libraries(gpupca-synthetic-faces PRIVATE gpupca::io fmt::fmt)
