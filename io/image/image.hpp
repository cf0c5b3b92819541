#pragma once

#include <string_view>

#include "gpupca/io/pictures.hpp"
#include "io/base/image_size.hpp"

namespace gpupca::io::detail {

/// Gray or RGB, as the file has it. Transparency is dropped.
struct Decoded {
  Picture picture;
  int orientation = 1;  ///< EXIF's, 1 to 8
};

/// Whether a file starts as one of the image formats does, read or not.
bool is_image(std::string_view file);
/// Whether a JPEG or PNG file has 16 bits, by its header. Nothing for other files.
std::optional<bool> has_16_bits(std::string_view file);
/// Pixels outside the upright picture's `crop` may be left unset.
Decoded decode_image(std::string_view file, const std::optional<Crop>& crop = {});
Decoded decode_jpeg(std::string_view file, const std::optional<Crop>& crop);
Decoded decode_png(std::string_view file);
Decoded decode_tiff(std::string_view file);
Picture decode_pnm(std::string_view file);

/// From the TIFF structure of an EXIF block; 1 if it does not say.
int exif_orientation(std::string_view tiff);

/// Not initialized. Throws FileError beyond kMaxImagePixels.
Picture new_picture(ImageShape shape, ElementType type);

/// One channel of a picture's pixels, height x width.
template <class Void>
BasicView<Void> channel_of(BasicView<Void> pixels, Index channels, Index channel) {
  BasicView<Void> plane = pixels.col_range(channel, pixels.cols / channels);
  plane.col_stride = channels;
  return plane;
}

/// The crop with its corner. Throws FileError if it does not lie within the image.
Crop placed(const Crop& crop, Size image);
/// Upright, and then as `steps` say.
Picture preprocess(Decoded decoded, const Preprocessing& steps);
/// Rounds and clamps values, times `factor`, into a plane of uint8 or uint16.
void store_rounded(const Matrix& values, float factor, MutableView plane);
/// Bicubic, with the kernel widened when shrinking, as Pillow resizes. Both are float32.
Matrix resampled(const Matrix& plane, Size size);

}  // namespace gpupca::io::detail
