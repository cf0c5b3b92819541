add_library(
  gpupca_io SHARED
  canvas.cpp
  files.cpp
  image.cpp
  image_folder.cpp
  load.cpp
  model_file.cpp
  npy.cpp
  npz.cpp
  pnm.cpp
  sheets.cpp
  stored_array.cpp)
target_link_libraries(
  gpupca_io
  PUBLIC gpupca
  PRIVATE OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json PkgConfig::GPUPCA_JPEG
          PkgConfig::GPUPCA_STB PkgConfig::GPUPCA_ZIP)
gpupca_public_library(gpupca_io io)
