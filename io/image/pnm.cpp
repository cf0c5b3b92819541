// PGM and PPM, binary and plain. stb_image reads only the binary ones, and misses a truncated file.

#include <algorithm>
#include <charconv>

#include "gpupca/error.hpp"
#include "io/image/image.hpp"

namespace gpupca::io::detail {
namespace {

/// Takes the next number from `rest`, past white space and comments.
std::uint32_t take_number(std::string_view& rest) {
  for (;;) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    if (!rest.starts_with('#')) break;
    rest.remove_prefix(std::min(rest.size(), rest.find_first_of("\r\n")));
  }
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error != std::errc()) throw FileError("truncated or damaged PGM/PPM: a number is missing");
  rest.remove_prefix(end - rest.data());
  return number;
}

/// Stretches 0..largest to the type's whole range.
template <class T>
void read_samples(std::string_view rest, bool plain, std::uint32_t largest, Picture& image) {
  constexpr std::uint32_t kFull = sizeof(T) == 1 ? 255 : 65535;
  T* samples = image.pixels.mutable_view().at<T>();
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(rest.data());
  if (!plain && largest == 255) return void(std::copy_n(bytes, image.shape.size(), samples));
  for (Index i = 0; i < image.shape.size(); ++i) {
    const std::uint32_t value = plain            ? take_number(rest)
                                : sizeof(T) == 1 ? bytes[i]
                                                 : bytes[2 * i] * 256U + bytes[2 * i + 1];
    if (value > largest) throw FileError("damaged PGM/PPM: a sample is above the stated maximum");
    samples[i] = static_cast<T>((value * kFull + largest / 2) / largest);
  }
}

}  // namespace

Picture decode_pnm(std::string_view file) {
  const bool plain = file[1] < '4';
  const Index channels = file[1] == '3' || file[1] == '6' ? 3 : 1;
  std::string_view rest = file.substr(2);
  const Index width = take_number(rest);
  const Index height = take_number(rest);
  const std::uint32_t largest = take_number(rest);
  if (largest == 0 || largest > 65535)
    throw FileError("damaged PGM/PPM: its maximum is out of range");
  const ElementType type = largest > 255 ? ElementType::uint16 : ElementType::uint8;
  const Index row_bytes = width * channels * size_of(type);
  // One white-space byte ends the header; Windows programs write two.
  const bool two =
      rest.starts_with("\r\n") && row_bytes > 0 && (std::ssize(rest) - 2) / row_bytes >= height;
  rest.remove_prefix(std::min<std::size_t>(rest.size(), two ? 2 : 1));
  if (row_bytes > 0 && std::ssize(rest) / row_bytes < height) throw FileError("truncated PGM/PPM");
  Picture image = new_picture({height, width, channels}, type);
  if (type == ElementType::uint8) {
    read_samples<std::uint8_t>(rest, plain, largest, image);
  } else {
    read_samples<std::uint16_t>(rest, plain, largest, image);
  }
  return image;
}

}  // namespace gpupca::io::detail
