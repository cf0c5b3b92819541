// Gray and RGB images of 8 and 16 bits keep their values. libtiff turns the other kinds into 8-bit
// RGB.

#include <fmt/format.h>
#include <tiffio.h>

#include <array>
#include <cstring>
#include <limits>

#include "gpupca/error.hpp"
#include "io/image/image.hpp"

namespace gpupca::io::detail {
namespace {

/// A TIFF file in memory.
class Tiff {
 public:
  explicit Tiff(std::string_view file) : file_(file) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 8 * kMaxImagePixels);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    handle_.reset(TIFFClientOpenExt(
        "", "r", this, read, read, seek, [](thandle_t) { return 0; },
        [](thandle_t self) { return toff_t{static_cast<Tiff*>(self)->file_.size()}; }, nullptr,
        nullptr, options.get()));
    require(handle_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  operator TIFF*() const { return handle_.get(); }

  template <class T>
  [[nodiscard]] T field(ttag_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(handle_.get(), tag, &value);
    return value;
  }

  void require(bool is_sound) const {
    if (!is_sound)
      throw FileError(fmt::format("a damaged or unsupported TIFF ({})", error_.data()));
  }

 private:
  static tmsize_t read(thandle_t self, void* out, tmsize_t count) {
    Tiff& tiff = *static_cast<Tiff*>(self);
    if (tiff.position_ >= tiff.file_.size()) return 0;
    const std::size_t copied = tiff.file_.copy(static_cast<char*>(out), count, tiff.position_);
    tiff.position_ += copied;
    return static_cast<tmsize_t>(copied);
  }
  static toff_t seek(thandle_t self, toff_t offset, int from) {
    Tiff& tiff = *static_cast<Tiff*>(self);
    return tiff.position_ = offset + (from == SEEK_CUR   ? tiff.position_
                                      : from == SEEK_END ? tiff.file_.size()
                                                         : 0);
  }
  static int note_error(TIFF* /*handle*/, void* self, const char* /*module*/, const char* format,
                        va_list values) {
    auto& error = static_cast<Tiff*>(self)->error_;
    if (error[0] == 0) std::vsnprintf(error.data(), error.size(), format, values);
    return 1;
  }

  std::string_view file_;
  toff_t position_ = 0;
  std::array<char, 160> error_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr, TIFFClose};
};

/// Further pages are samples that would be lost, unless they are previews or masks.
void require_one_page(const Tiff& tiff) {
  // ImageJ describes only the first page of a large stack.
  const char* description = "";
  TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
  const std::string_view text = description;
  bool has_more = text.starts_with("ImageJ=") && text.find("\nimages=") != std::string_view::npos &&
                  text.find("\nimages=1\n") == std::string_view::npos;
  while (!has_more && TIFFReadDirectory(tiff) != 0) {
    has_more = (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  }
  if (has_more)
    throw FileError(
        "it is a TIFF of several pages; save each page as a file, or the stack as .npy");
}

/// The file has blocks, which are strips or tiles, of all channels together or of one each.
template <class T>
void read_blocks(const Tiff& tiff, bool inverts, Picture& picture) {
  const ImageShape shape = picture.shape;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const Index width = is_tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width;
  const Index height =
      is_tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
               : std::min<Index>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height);
  require_within_limit({height, width});
  const bool is_planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Index together = is_planar ? 1 : tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  std::vector<T> block(height * width * together);
  const T mask = inverts ? std::numeric_limits<T>::max() : 0;
  for (Index top = 0; top < shape.height; top += height) {
    const Index rows = std::min(height, shape.height - top);
    const Index bytes = (is_tiled ? height : rows) * width * together * Index{sizeof(T)};
    for (Index left = 0; left < shape.width; left += width) {
      for (Index channel = 0; channel < shape.channels; ++channel) {
        if (is_planar || channel == 0) {
          tiff.require(
              bytes ==
              (is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, channel),
                                              block.data(), bytes)
                        : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, channel),
                                               block.data(), bytes)));
        }
        for (Index y = 0; y < rows; ++y) {
          const T* from = block.data() + y * width * together + (is_planar ? 0 : channel);
          T* to = picture.pixels.mutable_view().at<T>(top + y, left * shape.channels + channel);
          for (Index x = 0; x < std::min(width, shape.width - left); ++x)
            to[x * shape.channels] = from[x * together] ^ mask;
        }
      }
    }
  }
}

/// Asking for the file's own orientation leaves the rows as they are stored.
void read_converted(const Tiff& tiff, int orientation, Picture& picture) {
  const ImageShape shape = picture.shape;
  std::vector<std::uint32_t> pixels(shape.height * shape.width);
  tiff.require(TIFFReadRGBAImageOriented(tiff, shape.width, shape.height, pixels.data(),
                                         orientation, 1) != 0);
  auto* out = picture.pixels.mutable_view().at<std::uint8_t>();
  for (const std::uint32_t rgba : pixels) {
    for (Index channel = 0; channel < shape.channels; ++channel)
      *out++ = static_cast<std::uint8_t>(rgba >> (8 * channel));
  }
}

}  // namespace

Decoded decode_tiff(std::string_view file) {
  const Tiff tiff(file);
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int colors = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_gray = colors == PHOTOMETRIC_MINISBLACK || colors == PHOTOMETRIC_MINISWHITE;
  if ((format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) || bits > 16)
    throw FileError("it is a TIFF of signed, floating-point or 32-bit values; save them as .npy");
  std::uint16_t extras = 0;
  const std::uint16_t* meanings = nullptr;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
  const Index channels = is_gray ? 1 : 3;
  // Apart from the colors there may only be transparency.
  if (extras > 1 ||
      (is_gray && samples > 1 &&
       (samples > 2 || extras == 0 || meanings[0] == EXTRASAMPLE_UNSPECIFIED)) ||
      samples > 5)
    throw FileError(fmt::format("it is a TIFF of {} bands; save them as .npy", samples));

  const bool keeps_values =
      (bits == 8 || bits == 16) && (is_gray || colors == PHOTOMETRIC_RGB) && samples >= channels;
  const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  Decoded decoded{
      new_picture({tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                   tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), channels},
                  keeps_values && bits == 16 ? ElementType::uint16 : ElementType::uint8),
      orientation >= 1 && orientation <= 8 ? orientation : 1};
  if (keeps_values) {
    (bits == 16
         ? read_blocks<std::uint16_t>
         : read_blocks<std::uint8_t>)(tiff, colors == PHOTOMETRIC_MINISWHITE, decoded.picture);
  } else {
    read_converted(tiff, decoded.orientation, decoded.picture);
  }
  require_one_page(tiff);
  return decoded;
}

}  // namespace gpupca::io::detail
