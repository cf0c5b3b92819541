add_library(
  gpupca_io SHARED
  bytes.cpp
  canvas.cpp
  compare.cpp
  compress.cpp
  conform.cpp
  csv_cells.cpp
  csv_dialect.cpp
  csv_layout.cpp
  csv_reader.cpp
  csv_writer.cpp
  files.cpp
  foreign_model.cpp
  image.cpp
  image_folder.cpp
  jpeg.cpp
  load.cpp
  markup.cpp
  mat_checks.cpp
  mat_reader.cpp
  mat_writer.cpp
  model_file.cpp
  npy.cpp
  npz.cpp
  png.cpp
  pnm.cpp
  preprocess.cpp
  report_page.cpp
  resample.cpp
  sample_axis.cpp
  save.cpp
  sheets.cpp
  stored_array.cpp
  variables.cpp
  vectors.cpp)
target_link_libraries(
  gpupca_io
  PUBLIC gpupca
  PRIVATE OpenMP::OpenMP_CXX FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json
          PkgConfig::GPUPCA_CODECS)
gpupca_public_library(gpupca_io io)
