// What matio leaves to its caller: recognizing a file, its length, and the library's messages.

#include <array>
#include <cstring>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"
#include "io/array/mat.hpp"
#include "io/base/bytes.hpp"

namespace gpupca::io::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMatHeaderBytes = 128;

std::mutex matio_mutex;
std::string matio_complaint;

std::string_view version_of(std::string_view file) {
  return file.size() >= kMatHeaderBytes ? file.substr(kMatHeaderBytes - 4, 4) : "";
}

bool is_version_5(std::string_view file) {
  return version_of(file) == "\0\1IM"sv || version_of(file) == "\1\0MI"sv;
}

bool is_version_7_3(std::string_view file) {
  return version_of(file) == "\0\2IM"sv || version_of(file) == "\2\0MI"sv;
}

template <std::size_t kCount>
std::array<std::uint32_t, kCount> words_of(std::string_view rest, bool swapped) {
  std::array<std::uint32_t, kCount> words{};
  std::memcpy(words.data(), rest.data(), std::min(rest.size(), sizeof(words)));
  for (std::uint32_t& word : words) word = swapped ? __builtin_bswap32(word) : word;
  return words;
}

/// The header is: type, rows, columns, whether complex, the name's length.
double version_4_length(std::string_view rest) {
  const auto header = words_of<5>(rest, words_of<1>(rest, false)[0] > 9999);
  constexpr std::array kEntryBytes = {8, 4, 4, 2, 2, 1, 8, 8, 8, 8};
  return 20 + to_double(header[4]) +
         to_double(header[1]) * header[2] * kEntryBytes[header[0] / 10 % 10] *
             (header[3] != 0 ? 2 : 1);
}

[[noreturn]] void overclaimed() {
  throw FileError("it is truncated or damaged: a variable claims more bytes than the file holds");
}

/// A matrix has a tag, its flags, its shape, its name and its entries, each with a tag of type and
/// length. `start` is the start of one, which is `size` bytes long.
void require_complete_matrix(std::string_view start, std::size_t size, bool swapped) {
  const auto word = [&](std::size_t at) {
    return words_of<1>(start.substr(std::min(at, start.size())), swapped)[0];
  };
  // A short element has its length in the upper half of its type, and its bytes in place of the
  // length.
  const auto length = [&](std::size_t tag) -> std::size_t {
    return word(tag) > 0xffff ? word(tag) >> 16U : word(tag + 4);
  };
  const auto after = [&](std::size_t tag) {
    return tag + 8 + (word(tag) > 0xffff ? 0 : (length(tag) + 7) / 8 * 8);
  };
  const std::uint32_t matrix_class = word(16) & 0xffU;
  if (word(0) != MAT_T_MATRIX || matrix_class < MAT_C_DOUBLE || matrix_class > MAT_C_UINT64) return;
  constexpr std::size_t kShapeTag = 24;
  const std::size_t entries_tag = after(after(kShapeTag));
  if (entries_tag > start.size()) overclaimed();
  double bytes = to_double(
      static_cast<Index>(Mat_SizeOf(static_cast<matio_types>(word(entries_tag) & 0x1fU))));
  for (std::size_t at = 0; at < length(kShapeTag); at += 4) bytes *= word(kShapeTag + 8 + at);
  if (bytes > to_double(static_cast<Index>(length(entries_tag))) ||
      entries_tag + length(entries_tag) > size)
    overclaimed();
}

/// Inflating it also tests its checksum, which matio does not read.
void require_complete_element(std::string_view element, bool swapped) {
  if (words_of<1>(element, swapped)[0] != MAT_T_COMPRESSED)
    return require_complete_matrix(element, element.size(), swapped);
  constexpr std::size_t kStartBytes = 1 << 16;
  std::string start;
  std::size_t size = 0;
  element.remove_prefix(8);
  // Some versions of MATLAB leave the stream's end out.
  inflate_stream(element, [&](std::string_view piece) {
    if (size < kStartBytes) start += piece;
    size += piece.size();
  });
  require_complete_matrix(start, size, swapped);
}

}  // namespace

bool is_mat(std::string_view file, std::string_view extension) {
  if (file.starts_with("MATLAB ") && (is_version_5(file) || is_version_7_3(file))) return true;
  // Without a zero byte it is what `save -ascii` writes.
  return extension == ".mat" &&
         (file.starts_with("MATLAB ") ||
          file.substr(0, kMatHeaderBytes).find('\0') != std::string_view::npos);
}

void require_complete_mat(std::string_view file) {
  if (is_version_7_3(file)) return;  // HDF5 checks
  const bool tagged = is_version_5(file);
  const bool swapped = version_of(file).ends_with("MI");
  for (std::string_view rest = file.substr(tagged ? kMatHeaderBytes : 0); !rest.empty();) {
    const double length =
        tagged ? 8 + to_double(words_of<2>(rest, swapped)[1]) : version_4_length(rest);
    if (length > to_double(std::ssize(rest))) overclaimed();
    if (tagged) require_complete_element(rest.substr(0, static_cast<std::size_t>(length)), swapped);
    rest.remove_prefix(static_cast<std::size_t>(length));
  }
}

MatioLock::MatioLock() : lock_(matio_mutex) {
  matio_complaint.clear();
  // The message is const only in newer versions of matio.
  Mat_LogInitFunc("gpupca", [](int level, auto* message) {
    const bool grave = level == MATIO_LOG_LEVEL_ERROR || level == MATIO_LOG_LEVEL_CRITICAL;
    if (grave && matio_complaint.empty()) matio_complaint = message;
  });
}

std::string MatioLock::complaint() { return matio_complaint.substr(0, matio_complaint.find('\n')); }

}  // namespace gpupca::io::detail
