#include "io/base/utf8.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <vector>

#include "gpupca/error.hpp"

namespace gpupca::io::detail {
namespace {

/// Appends to `out` as much of `text` as is valid, converted, and returns the length of that part.
std::size_t convert_start(std::string_view text, const char* from, const char* to,
                          std::string& out) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw InputError(fmt::format("'{}' is not an encoding that `iconv --list` shows", from));
  char* next = const_cast<char*>(text.data());
  std::size_t unread = text.size();
  for (bool is_full = true; is_full;) {
    std::array<char, 1 << 14> piece;
    char* end = piece.data();
    std::size_t buffer = piece.size();
    is_full = iconv(converter, &next, &unread, &end, &buffer) == SIZE_MAX && errno == E2BIG;
    out.append(piece.data(), end);
  }
  iconv_close(converter);
  return text.size() - unread;
}

std::size_t utf8_length(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; }))
    return text.size();
  std::string unused;
  return convert_start(text, "UTF-8", "UTF-16LE", unused);
}

}  // namespace

std::string to_utf8(std::string_view text, const std::string& encoding) {
  std::string out;
  out.reserve(text.size());
  if (convert_start(text, encoding.c_str(), "UTF-8", out) < text.size())
    throw FileError(fmt::format("its text is not valid {}", encoding));
  return out;
}

bool is_utf8(std::string_view text) { return utf8_length(text) == text.size(); }

std::string valid_utf8(std::string_view text) {
  std::string valid;
  for (std::size_t length = 0; (length = utf8_length(text)) < text.size();
       text.remove_prefix(length + 1)) {
    valid.append(text.substr(0, length));
    valid.append(fmt::format("\\x{:02X}", static_cast<unsigned char>(text[length])));
  }
  return valid.append(text);
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string shown;
  for (std::size_t i = 0; i < valid.size();) {
    const auto lead = static_cast<unsigned char>(valid[i]);
    const int size = std::max(1, std::countl_one(lead));
    char32_t code = size == 1 ? lead : lead & (0x7fU >> size);
    for (int j = 1; j < size; ++j) code = code << 6U | (valid[i + j] & 0x3fU);
    const bool is_hidden = code < 0x20 || (code >= 0x7f && code < 0xa0) ||
                           (code >= 0xfdd0 && code < 0xfdf0) || (code & 0xfffeU) == 0xfffe;
    shown += is_hidden ? " " : valid.substr(i, size);
    i += size;
  }
  return shown;
}

std::string abridged(const std::string& text, std::size_t most) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) != 0x80) starts.push_back(i);
  }
  if (starts.size() <= most) return text;
  const std::size_t tail = most / 2;
  return text.substr(0, starts[most - 1 - tail]) + "…" +
         (tail > 0 ? text.substr(starts[starts.size() - tail]) : "");
}

bool naturally_before(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string excerpt(std::string_view text) {
  std::size_t length = 40;
  const auto continues_character = [](unsigned char byte) { return (byte & 0xc0U) == 0x80; };
  while (length > 36 && length < text.size() && continues_character(text[length])) --length;
  std::string start(text.substr(0, length));
  std::replace_if(
      start.begin(), start.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", valid_utf8(start), text.size() > length ? "..." : "");
}

}  // namespace gpupca::io::detail
