// Recognizes image files, and reads GIF and BMP.

#include "io/image/image.hpp"

#include <fmt/format.h>
#include <libexif/exif-data.h>
#include <stb_image.h>

#include <cstring>

#include "gpupca/error.hpp"
#include "io/base/files.hpp"

namespace gpupca::io {
namespace {

using namespace std::string_view_literals;

bool is_jpeg(std::string_view file) { return file.starts_with("\xff\xd8\xff"); }
bool is_png(std::string_view file) { return file.starts_with("\x89PNG"); }
bool is_gif(std::string_view file) {
  return file.starts_with("GIF87a") || file.starts_with("GIF89a");
}

/// Classic or BigTIFF, in either byte order.
bool is_tiff(std::string_view file) {
  const std::string_view start = file.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

bool is_bmp(std::string_view file) {
  return file.starts_with("BM") && file.size() > 18 && file.substr(15, 3) == "\0\0\0"sv;
}

/// A table's header may start with "P2" too, so a number or a comment must follow.
bool is_pnm(std::string_view file) {
  if (file.size() < 3 || file[0] != 'P' || "2356"sv.find(file[1]) == std::string_view::npos) {
    return false;
  }
  const std::size_t next = file.find_first_not_of(" \t\r\n", 2);
  return next > 2 && (next == std::string_view::npos || file[next] == '#' ||
                      (file[next] >= '0' && file[next] <= '9'));
}

/// Image formats that are not read. To pass over them would lose samples unnoticed.
std::string_view foreign_format(std::string_view file) {
  if (file.size() < 12) return "";
  if (file.starts_with("RIFF") && file.substr(8, 4) == "WEBP") return "WebP";
  const std::string_view brand = file.substr(4, 8);
  return brand == "ftypheic" || brand == "ftypmif1" || brand == "ftypavif" ? "HEIF" : "";
}

/// stb_image reads zeros past the end of a file, so this notes when it gets there.
struct StbSource {
  std::string_view rest;
  bool overran = false;

  static int read(void* user, char* out, int size) {
    auto& source = *static_cast<StbSource*>(user);
    source.overran = source.overran || source.rest.empty();
    const std::size_t count = source.rest.copy(out, size);
    source.rest.remove_prefix(count);
    return static_cast<int>(count);
  }
  static void skip(void* user, int count) {
    std::string_view& rest = static_cast<StbSource*>(user)->rest;
    rest.remove_prefix(std::min<std::size_t>(count, rest.size()));
  }
  static int at_end(void* user) { return static_cast<StbSource*>(user)->rest.empty() ? 1 : 0; }
};

Picture decode_with_stb(std::string_view file) {
  const auto fail = [&](const char* reason) {
    return FileError(
        fmt::format("a damaged or unsupported {} ({})", is_gif(file) ? "GIF" : "BMP", reason));
  };
  const stbi_io_callbacks callbacks{StbSource::read, StbSource::skip, StbSource::at_end};
  int width = 0;
  int height = 0;
  int stored = 0;
  StbSource source{file};
  if (stbi_info_from_callbacks(&callbacks, &source, &width, &height, &stored) == 0)
    throw fail("header");
  Picture picture = new_picture({std::abs(Index{height}), width, 3}, ElementType::uint8);
  source = {file};
  const std::unique_ptr<void, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&callbacks, &source, &width, &height, &stored, 3), stbi_image_free);
  if (!pixels || source.overran) throw fail(source.overran ? "truncated" : stbi_failure_reason());
  std::memcpy(picture.pixels.mutable_view().data, pixels.get(), picture.shape.size());
  return picture;
}

}  // namespace

bool detail::is_image(std::string_view file) {
  return is_jpeg(file) || is_png(file) || is_pnm(file) || is_gif(file) || is_bmp(file) ||
         is_tiff(file) || !foreign_format(file).empty();
}

std::optional<bool> detail::has_16_bits(std::string_view file) {
  constexpr std::size_t kPngDepth = 24;
  if (is_png(file) && file.size() > kPngDepth) return file[kPngDepth] == 16;
  return is_jpeg(file) ? std::optional(false) : std::nullopt;
}

Decoded detail::decode_image(std::string_view file, const std::optional<Crop>& crop) {
  if (is_jpeg(file)) return decode_jpeg(file, crop);
  if (is_png(file)) return decode_png(file);
  if (is_tiff(file)) return decode_tiff(file);
  if (is_pnm(file)) return {decode_pnm(file)};
  if (is_gif(file) || is_bmp(file)) return {decode_with_stb(file)};
  if (file.empty()) throw FileError("it is empty");
  throw FileError(fmt::format("it is {}not a PGM, PPM, PNG, JPEG, TIFF, GIF or BMP image",
                              is_image(file) ? std::string(foreign_format(file)) + ", " : ""));
}

int detail::exif_orientation(std::string_view tiff) {
  const std::string block = std::string("Exif\0\0"sv).append(tiff);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(unsigned_bytes(block), block.size()), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

Picture load_picture(const std::filesystem::path& path) {
  return reading(path, [&] {
    Decoded decoded = decode_image(read_file(path).view);
    const bool gray = decoded.picture.shape.channels == 1;
    return preprocess(std::move(decoded),
                      {.colour = gray ? Preprocessing::Colour::luma : Preprocessing::Colour::rgb});
  });
}

}  // namespace gpupca::io
