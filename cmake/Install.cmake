include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gpupca)

install(DIRECTORY include/gpupca TYPE INCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The libraries are shared and their headers name no other library, so users need find nothing else.
install(EXPORT gpupca FILE gpupcaConfig.cmake NAMESPACE gpupca:: DESTINATION ${config_dir})
write_basic_package_version_file(gpupcaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gpupcaConfigVersion.cmake DESTINATION ${config_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME gpupca-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
