# Model files need no codec, so libgpupca_model and the Python package take only these.
add_library(
  gpupca_model_file OBJECT
  array/npy.cpp
  array/npz.cpp
  array/stored_array.cpp
  array/value_range.cpp
  base/bytes.cpp
  base/files.cpp
  base/utf8.cpp
  model/accumulator_file.cpp
  model/model_file.cpp
  model/npz_values.cpp
  model/report_json.cpp
  model/schema_json.cpp)
gpupca_configure(gpupca_model_file)
target_link_libraries(gpupca_model_file PUBLIC fmt::fmt nlohmann_json::nlohmann_json
                                               PkgConfig::GPUPCA_ZIP)
if(NOT GPUPCA_IO)
  return()
endif()

add_library(
  gpupca_io SHARED
  array/h5ad.cpp
  array/integer_rounding.cpp
  array/mat_checks.cpp
  array/mat_reader.cpp
  array/mat_writer.cpp
  array/matrix_market.cpp
  array/sample_axis.cpp
  array/sparse_files.cpp
  array/variables.cpp
  array/vectors.cpp
  base/derived_data.cpp
  base/text_file.cpp
  image/folder_listing.cpp
  image/image.cpp
  image/image_folder.cpp
  image/jpeg.cpp
  image/png.cpp
  image/pnm.cpp
  image/preprocess.cpp
  image/resample.cpp
  image/tiff.cpp
  load.cpp
  model/compare.cpp
  model/conform.cpp
  model/foreign_model.cpp
  model/matlab_model.cpp
  model/pixel_scale.cpp
  model/result_tables.cpp
  profile_file.cpp
  save.cpp
  table/csv_cells.cpp
  table/csv_dialect.cpp
  table/csv_header.cpp
  table/csv_layout.cpp
  table/csv_reader.cpp
  table/csv_records.cpp
  table/csv_roles.cpp
  table/csv_totals.cpp
  table/csv_writer.cpp
  ../viz/charts.cpp
  ../viz/compress.cpp
  ../viz/free_space.cpp
  ../viz/markup.cpp
  ../viz/palette.cpp
  ../viz/plot.cpp
  ../viz/raster.cpp
  ../viz/report_page.cpp
  ../viz/scatter.cpp
  ../viz/sheets.cpp
  ../viz/svg.cpp
  ../viz/tiles.cpp)
target_link_libraries(
  gpupca_io
  PUBLIC gpupca
  PRIVATE gpupca_model_file OpenMP::OpenMP_CXX FastFloat::fast_float PkgConfig::GPUPCA_CODECS)
gpupca_public_library(gpupca_io io)
gpupca_unity_by_folder(gpupca_io)
