add_library(
  gpupca_app OBJECT
  batch/batch.cpp
  batch/journal.cpp
  batch/queued_job.cpp
  blas_check.cpp
  command_line.cpp
  commands.cpp
  console.cpp
  findings.cpp
  fit_commands.cpp
  gallery_commands.cpp
  messages.cpp
  option_values.cpp
  output.cpp
  process.cpp
  shared_options.cpp
  sheet_options.cpp
  steps.cpp
  summaries.cpp)
gpupca_configure(gpupca_app)
target_link_libraries(gpupca_app PUBLIC gpupca::io fmt::fmt nlohmann_json::nlohmann_json
                                        Threads::Threads ${CMAKE_DL_LIBS} PRIVATE CLI11::CLI11)
# Nothing here takes time, and CLI11 and the JSON library are slow to optimize.
target_compile_options(gpupca_app PRIVATE $<IF:$<BOOL:${GPUPCA_SANITIZE}>,-O0,-O1>)

add_executable(gpupca_command main.cpp)
gpupca_configure(gpupca_command)
set_target_properties(gpupca_command PROPERTIES OUTPUT_NAME gpupca)
target_link_libraries(gpupca_command PRIVATE gpupca_app)
install(TARGETS gpupca_command)

if(MPI_CXX_FOUND)
  add_executable(gpupca-mpi mpi_main.cpp)
  gpupca_configure(gpupca-mpi)
  target_compile_options(gpupca-mpi PRIVATE -O0)
  target_link_libraries(gpupca-mpi PRIVATE gpupca_app MPI::MPI_CXX)
  install(TARGETS gpupca-mpi COMPONENT mpi)
endif()

add_executable(gpupca-synthetic-faces synthetic_faces.cpp)
gpupca_configure(gpupca-synthetic-faces)
target_link_libraries(gpupca-synthetic-faces PRIVATE gpupca::io fmt::fmt)
