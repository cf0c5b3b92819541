add_library(
  gpupca_core OBJECT
  backend/cuda_loader.cpp
  base/cholesky.cpp
  base/host_memory.cpp
  base/machine_limits.cpp
  base/matrix.cpp
  base/names.cpp
  data/back_projection.cpp
  data/column_statistics.cpp
  data/cross_product_sum.cpp
  data/data_matrix.cpp
  data/dense_cross_product.cpp
  data/dense_data.cpp
  data/grid.cpp
  data/quantized_cross_product.cpp
  data/refinement.cpp
  data/samples.cpp
  data/summary_data.cpp
  data/tsqr.cpp
  eigen/accuracy.cpp
  eigen/direct_solvers.cpp
  eigen/krylov_basis.cpp
  eigen/lanczos.cpp
  eigen/ritz.cpp
  eigen/selection.cpp
  eigen/solve_on_root.cpp
  eigen/subspace_iteration.cpp
  linalg/orthonormal.cpp
  linalg/scaling.cpp
  manifold/bottom_vectors.cpp
  manifold/candidates.cpp
  manifold/dimension.cpp
  manifold/embedding.cpp
  manifold/graph.cpp
  manifold/neighbors.cpp
  manifold/points.cpp
  model/model.cpp
  model/model_checks.cpp
  model/projection.cpp
  pca/accumulator.cpp
  pca/comparison.cpp
  pca/decomposition.cpp
  pca/fit.cpp
  pca/fit_many.cpp
  pca/loading.cpp
  pca/request.cpp
  pca/results.cpp
  pca/summary.cpp
  plan/error_model.cpp
  plan/lanczos_schedule.cpp
  plan/methods.cpp
  plan/planner.cpp
  plan/precision_probe.cpp
  runtime/backend_choice.cpp
  runtime/ceilings.cpp
  runtime/chunk_reader.cpp
  runtime/collectives.cpp
  runtime/context.cpp
  runtime/device_copy.cpp
  runtime/gpu.cpp
  runtime/rates.cpp
  runtime/reason.cpp
  runtime/stage_timer.cpp
  runtime/transfers.cpp
  runtime/validation.cpp
  runtime/workspace.cpp)
gpupca_configure(gpupca_core)
gpupca_unity_by_folder(gpupca_core)
set_source_files_properties(base/names.cpp PROPERTIES COMPILE_DEFINITIONS
                                                 GPUPCA_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpupca_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(gpupca SHARED backend/module_path.cpp)
target_link_libraries(gpupca PRIVATE gpupca_core gpupca_cpu)
gpupca_public_library(gpupca gpupca)
