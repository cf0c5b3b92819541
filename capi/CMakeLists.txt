# Model files without the codecs of libgpupca_io, and the C API.
add_library(gpupca_model SHARED c_api.cpp)
target_link_libraries(gpupca_model PUBLIC gpupca PRIVATE gpupca_model_file)
gpupca_public_library(gpupca_model model)

# The same for users of the C header, without the requirement of C++20.
add_library(gpupca_c INTERFACE)
add_library(gpupca::c ALIAS gpupca_c)
target_link_libraries(gpupca_c INTERFACE $<LINK_ONLY:gpupca_model>)
target_include_directories(gpupca_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(gpupca_c PROPERTIES EXPORT_NAME c)
install(TARGETS gpupca_c EXPORT gpupca)
