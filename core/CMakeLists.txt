add_library(
  gpupca_core OBJECT
  accumulator.cpp
  back_projection.cpp
  backend_choice.cpp
  bottom_vectors.cpp
  candidates.cpp
  ceilings.cpp
  cholesky.cpp
  chunk_reader.cpp
  context.cpp
  contract.cpp
  cuda_loader.cpp
  dataset.cpp
  decomposition.cpp
  device_copy.cpp
  dimension.cpp
  direct_solvers.cpp
  embedding.cpp
  fit.cpp
  fit_many.cpp
  graph.cpp
  host_memory.cpp
  input_checks.cpp
  job.cpp
  krylov_basis.cpp
  lanczos.cpp
  leader.cpp
  loading.cpp
  machine_limits.cpp
  matrix.cpp
  model.cpp
  model_checks.cpp
  names.cpp
  neighbors.cpp
  operator.cpp
  orthonormal.cpp
  planner.cpp
  points.cpp
  products.cpp
  projection.cpp
  randomized.cpp
  refinement.cpp
  request.cpp
  results.cpp
  ritz.cpp
  samples.cpp
  selection.cpp
  square.cpp
  square_sum.cpp
  stacked_qr.cpp
  summary.cpp
  team.cpp)
gpupca_configure(gpupca_core)
set_source_files_properties(names.cpp PROPERTIES COMPILE_DEFINITIONS
                                                 GPUPCA_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpupca_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(gpupca SHARED module_path.cpp)
target_link_libraries(gpupca PRIVATE gpupca_core gpupca_cpu)
gpupca_public_library(gpupca gpupca)
