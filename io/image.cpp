#include "io/image.hpp"

#include <fmt/format.h>
#include <stb_image.h>
#include <turbojpeg.h>

#include <cctype>
#include <cstring>
#include <limits>

#include "gpupca/error.hpp"

namespace gpupca::io {
namespace {

using namespace std::string_view_literals;

bool is_jpeg(std::string_view file) { return file.starts_with("\xff\xd8\xff"); }

/// Text may start with "P2" too, so a number or a comment must follow.
bool is_pnm(std::string_view file) {
  if (file.size() < 3 || file[0] != 'P' || "2356"sv.find(file[1]) == std::string_view::npos) {
    return false;
  }
  const std::size_t next = file.find_first_not_of(" \t\r\n", 2);
  return next > 2 && (next == std::string_view::npos || file[next] == '#' ||
                      (file[next] >= '0' && file[next] <= '9'));
}

const unsigned char* unsigned_bytes(std::string_view file) {
  return reinterpret_cast<const unsigned char*>(file.data());
}

Image decode_jpeg(std::string_view file) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0)
      throw FileError(fmt::format("damaged JPEG ({})", tjGetErrorStr2(decoder.get())));
  };
  int width = 0;
  int height = 0;
  int sampling = 0;
  int space = 0;
  check(tjDecompressHeader3(decoder.get(), unsigned_bytes(file), file.size(), &width, &height,
                            &sampling, &space));
  const bool grey = space == TJCS_GRAY || space == TJCS_YCbCr;
  Image image = new_image({height, width, grey ? 1 : 3}, ElementType::uint8);
  check(tjDecompress2(decoder.get(), unsigned_bytes(file), file.size(),
                      image.pixels.mutable_view().at<std::uint8_t>(), width, 0, height,
                      grey ? TJPF_GRAY : TJPF_RGB, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS));
  return image;
}

Image decode_with_stb(std::string_view file) {
  const auto fail = [] {
    return FileError(fmt::format("damaged image ({})", stbi_failure_reason()));
  };
  if (file.size() > std::numeric_limits<int>::max()) throw FileError("an image file beyond 2 GiB");
  const auto size = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int stored = 0;
  if (stbi_info_from_memory(unsigned_bytes(file), size, &width, &height, &stored) == 0)
    throw fail();
  const bool deep = stbi_is_16_bit_from_memory(unsigned_bytes(file), size) != 0;
  const int channels = stored >= 3 ? 3 : 1;
  Image image = new_image({std::abs(height), width, channels},
                          deep ? ElementType::uint16 : ElementType::uint8);
  const auto load = [&](auto* loader) -> void* {
    return loader(unsigned_bytes(file), size, &width, &height, &stored, channels);
  };
  const std::unique_ptr<void, void (*)(void*)> pixels(
      deep ? load(stbi_load_16_from_memory) : load(stbi_load_from_memory), stbi_image_free);
  if (!pixels) throw fail();
  std::memcpy(image.pixels.mutable_view().data, pixels.get(),
              image.shape.size() * size_of(image.pixels.type()));
  return image;
}

}  // namespace

Image new_image(ImageShape shape, ElementType type) {
  if (shape.height < 1 || shape.width < 1 || shape.height > kMaxImagePixels / shape.width) {
    throw FileError(fmt::format("an image of {} x {} pixels is empty or beyond the limit of {}",
                                shape.height, shape.width, kMaxImagePixels));
  }
  return {shape, Matrix(type, shape.height, shape.width * shape.channels)};
}

bool is_image(std::string_view file) {
  const bool bmp = file.starts_with("BM") && file.size() > 18 && file.substr(15, 3) == "\0\0\0"sv;
  return is_jpeg(file) || is_pnm(file) || bmp || file.starts_with("\x89PNG") ||
         file.starts_with("GIF87a") || file.starts_with("GIF89a");
}

Image decode_image(std::string_view file) {
  if (is_jpeg(file)) return decode_jpeg(file);
  return is_pnm(file) ? decode_pnm(file) : decode_with_stb(file);
}

Image to_grey(Image image) {
  if (image.shape.channels == 1) return image;
  Image grey = new_image({image.shape.height, image.shape.width}, image.pixels.type());
  const auto mix = [&]<class T>(T) {
    const T* from = image.pixels.view().at<T>();
    T* to = grey.pixels.mutable_view().at<T>();
    for (Index i = 0; i < grey.shape.size(); ++i, from += 3) {
      to[i] =
          static_cast<T>((19595U * from[0] + 38470U * from[1] + 7471U * from[2] + 32768U) >> 16U);
    }
  };
  image.pixels.type() == ElementType::uint8 ? mix(std::uint8_t{}) : mix(std::uint16_t{});
  return grey;
}

}  // namespace gpupca::io
