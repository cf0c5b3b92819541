#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpupca/context.hpp"
#include "gpupca/model.hpp"

/// Data sets, model files and pictures: libgpupca_io. Problems with a file throw FileError. Every
/// file is written whole or not at all.
namespace gpupca::io {

/// How a sample's features form a picture: row after row, with each pixel's channels together.
struct ImageShape {
  Index height = 0;
  Index width = 0;
  Index channels = 1;  ///< 1 for grey, 3 for red, green and blue

  [[nodiscard]] Index size() const { return height * width * channels; }
  bool operator==(const ImageShape&) const = default;
};

/// Samples that have been read. Copies share their memory.
struct Data {
  MatrixView view;                    ///< a sample per row
  std::shared_ptr<const void> owner;  ///< keeps the view's memory
  std::optional<ImageShape> image;
  std::vector<std::string> files;  ///< of a folder: each row's file, relative to the folder
  Index passed_over = 0;           ///< of a folder: files that are not images
};

/// Reads a .npy file, an image, or a folder of images, on the context's threads.
GPUPCA_API Data load_data(const std::filesystem::path& path, const Context& context = {});

GPUPCA_API void save_npy(const std::filesystem::path& path, MatrixView matrix);

/// A model, with what it takes to draw it.
struct SavedModel {
  Model model;
  std::optional<ImageShape> image = {};
};

GPUPCA_API void save_model(const std::filesystem::path& path, const SavedModel& saved);
GPUPCA_API SavedModel load_model(const std::filesystem::path& path, const Context& context = {});

/// The fit's shape and report as a JSON object.
GPUPCA_API std::string report_json(const Model& model);

/// 8-bit pixels in the order that ImageShape describes.
struct Picture {
  ImageShape shape;
  std::vector<std::uint8_t> pixels;
};

/// The mean and the first `count` components, each at full contrast, with its share of variance.
GPUPCA_API Picture eigenface_sheet(const Model& model, ImageShape image, Index count);
/// `count` samples from all through the data, each above its reconstruction.
GPUPCA_API Picture reconstruction_sheet(const Model& model, MatrixView data, ImageShape image,
                                        Index count);
GPUPCA_API void save_png(const std::filesystem::path& path, const Picture& picture);

/// Throws now what writing to `path` would throw later.
GPUPCA_API void require_writable(const std::filesystem::path& path);

}  // namespace gpupca::io
