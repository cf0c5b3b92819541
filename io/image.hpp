#pragma once

#include <string_view>

#include "gpupca/io.hpp"

namespace gpupca::io {

/// Larger images are refused before they are decoded.
inline constexpr Index kMaxImagePixels = Index{1} << 26;

struct Image {
  ImageShape shape;
  Matrix pixels;  ///< height x (width * channels), uint8 or uint16
};

/// Whether a file starts as one of the image formats does.
bool is_image(std::string_view file);
/// Grey or RGB, as the file has it. Transparency is dropped.
Image decode_image(std::string_view file);
Image decode_pnm(std::string_view file);
/// The luma of ITU-R BT.601.
Image to_grey(Image image);

/// Not initialised. Throws FileError beyond kMaxImagePixels.
Image new_image(ImageShape shape, ElementType type);

}  // namespace gpupca::io
