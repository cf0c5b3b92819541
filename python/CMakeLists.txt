find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
                                             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(unity ${CMAKE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD OFF) # for nanobind's own sources
# nanobind uses the stable ABI in a wheel that is built with Python 3.12 or newer.
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS accumulator.cpp analysis.cpp fit_many.cpp
                    manifold.cpp native.cpp)
set_target_properties(_native PROPERTIES UNITY_BUILD ${unity})
gpupca_configure(_native)
target_link_libraries(_native PRIVATE gpupca gpupca_model_file)

if(SKBUILD)
  # A wheel cannot hold links, so the library has one name.
  set_property(TARGET gpupca PROPERTY VERSION)
  set_property(TARGET gpupca PROPERTY SOVERSION)
  install(TARGETS _native gpupca LIBRARY DESTINATION gpupca COMPONENT python)
  if(GPUPCA_HAS_CUDA)
    add_dependencies(_native gpupca_cuda)
    # NVIDIA's packages from PyPI come before any toolkit.
    get_target_property(run_path gpupca_cuda INSTALL_RPATH)
    set_property(TARGET gpupca_cuda PROPERTY INSTALL_RPATH
                                             $ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib ${run_path})
    install(TARGETS gpupca_cuda LIBRARY DESTINATION gpupca COMPONENT python)
  endif()
else()
  # With this folder of the build on PYTHONPATH, the package runs in place.
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY gpupca)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/gpupca)
  file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS gpupca/*.py)
  foreach(name ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  endforeach()
endif()
