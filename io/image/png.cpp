#include "io/image/png.hpp"

#include <fmt/format.h>
#include <spng.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "io/base/files.hpp"
#include "io/image/image.hpp"

namespace gpupca::io {
namespace {

using PngContext = std::unique_ptr<spng_ctx, void (*)(spng_ctx*)>;

void check_png(int status) {
  if (status != 0) throw FileError(fmt::format("a damaged PNG ({})", spng_strerror(status)));
}

void decode_into(spng_ctx* png, spng_format format, Matrix& pixels) {
  check_png(spng_decode_image(png, pixels.mutable_view().data, bytes_of(pixels).size(), format, 0));
}

/// RGBA is the one format that every 16-bit file decodes to.
void decode_deep(spng_ctx* png, Picture& picture) {
  const ImageShape shape = picture.shape;
  Matrix rgba(ElementType::uint16, shape.height * shape.width, 4);
  decode_into(png, SPNG_FMT_RGBA16, rgba);
  auto* out = picture.pixels.mutable_view().at<std::uint16_t>();
  for (Index i = 0; i < rgba.rows(); ++i)
    out = std::copy_n(rgba.view().at<std::uint16_t>(i), shape.channels, out);
}

}  // namespace

Decoded detail::decode_png(std::string_view file) {
  const PngContext png(spng_ctx_new(0), spng_ctx_free);
  check_png(spng_set_png_buffer(png.get(), file.data(), file.size()));
  spng_ihdr header{};
  check_png(spng_get_ihdr(png.get(), &header));
  const bool deep = header.bit_depth == 16;
  const bool gray = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE ||
                    header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
  const bool one_channel = gray && (deep || header.color_type == SPNG_COLOR_TYPE_GRAYSCALE);
  Decoded decoded{new_picture({header.height, header.width, one_channel ? 1 : 3},
                              deep ? ElementType::uint16 : ElementType::uint8)};
  if (deep) {
    decode_deep(png.get(), decoded.picture);
  } else {
    decode_into(png.get(), one_channel ? SPNG_FMT_G8 : SPNG_FMT_RGB8, decoded.picture.pixels);
  }
  check_png(spng_decode_chunks(png.get()));  // with them, the last checksum of the pixels
  if (spng_exif exif{}; spng_get_exif(png.get(), &exif) == 0) {
    decoded.orientation = exif_orientation({exif.data, exif.length});
  }
  return decoded;
}

std::string detail::encode_png(const Picture& picture) {
  const ImageShape shape = picture.shape;
  const Matrix& pixels = picture.pixels;
  if ((pixels.type() != ElementType::uint8 && pixels.type() != ElementType::uint16) ||
      (shape.channels != 1 && shape.channels != 3) || pixels.view().empty() ||
      pixels.rows() != shape.height || pixels.cols() != shape.width * shape.channels) {
    throw InputError("the picture is empty, not of its shape, or not of 8 or 16 bits");
  }
  const PngContext png(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_set_option(png.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_ihdr header{};
  header.height = shape.height;
  header.width = shape.width;
  header.bit_depth = 8 * size_of(pixels.type());
  header.color_type = shape.channels == 1 ? SPNG_COLOR_TYPE_GRAYSCALE : SPNG_COLOR_TYPE_TRUECOLOR;
  int status = spng_set_ihdr(png.get(), &header);
  if (status == 0) {
    status = spng_encode_image(png.get(), pixels.view().data, bytes_of(pixels).size(), SPNG_FMT_PNG,
                               SPNG_ENCODE_FINALIZE);
  }
  std::size_t size = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(
      status == 0 ? spng_get_png_buffer(png.get(), &size, &status) : nullptr, std::free);
  if (!bytes) throw Error(fmt::format("cannot encode a PNG: {}", spng_strerror(status)));
  return {static_cast<const char*>(bytes.get()), size};
}

void save_png(const std::filesystem::path& path, const Picture& picture) {
  write_file(path, encode_png(picture));
}

}  // namespace gpupca::io
