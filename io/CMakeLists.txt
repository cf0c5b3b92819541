# Model files need no codec, so the Python package takes only these.
add_library(
  gpupca_model_file OBJECT
  accumulator_file.cpp
  bytes.cpp
  files.cpp
  model_file.cpp
  npy.cpp
  npz.cpp
  npz_values.cpp
  report_json.cpp
  schema_json.cpp
  stored_array.cpp
  utf8.cpp
  value_range.cpp)
gpupca_configure(gpupca_model_file)
target_link_libraries(gpupca_model_file PUBLIC fmt::fmt nlohmann_json::nlohmann_json
                                               PkgConfig::GPUPCA_ZIP)
if(NOT GPUPCA_IO)
  return()
endif()

add_library(
  gpupca_io SHARED
  canvas.cpp
  compare.cpp
  compress.cpp
  conform.cpp
  csv_cells.cpp
  csv_dialect.cpp
  csv_header.cpp
  csv_layout.cpp
  csv_reader.cpp
  csv_records.cpp
  csv_roles.cpp
  csv_totals.cpp
  csv_writer.cpp
  derived_data.cpp
  folder_listing.cpp
  foreign_model.cpp
  image.cpp
  image_folder.cpp
  integer_rounding.cpp
  jpeg.cpp
  load.cpp
  markup.cpp
  mat_checks.cpp
  mat_reader.cpp
  mat_writer.cpp
  pixel_scale.cpp
  plot_marks.cpp
  png.cpp
  pnm.cpp
  preprocess.cpp
  report_page.cpp
  resample.cpp
  sample_axis.cpp
  save.cpp
  scatter_picture.cpp
  sheets.cpp
  text_file.cpp
  variables.cpp
  vectors.cpp)
target_link_libraries(
  gpupca_io
  PUBLIC gpupca
  PRIVATE gpupca_model_file OpenMP::OpenMP_CXX FastFloat::fast_float PkgConfig::GPUPCA_CODECS)
gpupca_public_library(gpupca_io io)
