add_executable(gpupca-time-fit time_fit.cpp)
gpupca_configure(gpupca-time-fit)
target_link_libraries(gpupca-time-fit PRIVATE gpupca::io nlohmann_json::nlohmann_json)
