#include "io/base/text_file.hpp"

#include <uchardet.h>

#include <algorithm>

#include "gpupca/io/option_error.hpp"

namespace gpupca::io::detail {
namespace {

bool has_utf16_mark(std::string_view file) {
  return file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff");
}

/// The words that have a byte beyond ASCII, with a space after each. The rest of a table says
/// nothing about its encoding.
std::string words_beyond_ascii(std::string_view text) {
  constexpr std::size_t kBlock = 256;  // tested at once, in SIMD registers
  const auto is_in_word = [](unsigned char c) { return c >= 'A'; };
  std::string words;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.size(), at + kBlock);
    unsigned char bits = 0;
    for (std::size_t i = at; i < end; ++i) bits |= unsigned_bytes(text)[i];
    if (bits < 0x80) at = end;
    for (; at < end; ++at) {
      if (unsigned_bytes(text)[at] < 0x80) continue;
      std::size_t start = at;
      while (start > 0 && is_in_word(text[start - 1])) --start;
      while (at < text.size() && is_in_word(text[at])) ++at;
      words.append(text.substr(start, at - start)).push_back(' ');
    }
  }
  return words;
}

Bytes without_mark(Bytes text) {
  if (text.view.starts_with("\ufeff")) text.view.remove_prefix(3);
  return text;
}

}  // namespace

bool is_text(std::string_view file) {
  return has_utf16_mark(file) || file.substr(0, 4096).find('\0') == std::string_view::npos;
}

std::string detect_encoding(std::string_view text) {
  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  text = text.substr(0, 1 << 16);
  uchardet_handle_data(detector.get(), text.data(), text.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get());
}

DecodedText decode_text(std::string_view file, const std::string& given,
                        const std::string& expected) {
  const bool is_marked = given.empty() && has_utf16_mark(file);
  std::string encoding = is_marked ? detect_encoding(file) : given;
  if (encoding.empty()) {
    const std::string words = words_beyond_ascii(file);
    if (is_utf8(words)) return {without_mark({file, {}}), ""};
    encoding = expected.empty() ? detect_encoding(words) : expected;
  }
  const Remedy name_it{"name its encoding", {{"encoding", "NAME"}}};
  if (encoding.empty()) throw OptionError("its text is not UTF-8", {name_it});
  try {
    const auto text = std::make_shared<const std::string>(to_utf8(file, encoding));
    return {without_mark({*text, text}), is_marked ? "" : encoding};
  } catch (const FileError& error) {
    throw OptionError(error.what(), {name_it});
  }
}

}  // namespace gpupca::io::detail
