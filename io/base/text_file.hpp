#pragma once

#include <string>
#include <string_view>

#include "io/base/bytes.hpp"

namespace gpupca::io::detail {

/// Whether a file starts as text does.
bool is_text(std::string_view file);

/// uchardet's verdict on some text, as one of iconv's names; empty if it has none.
std::string detect_encoding(std::string_view text);

struct DecodedText {
  Bytes utf8;            ///< without a byte-order mark; it may point into the file
  std::string encoding;  ///< empty if the file is UTF-8 or has a byte-order mark
};

/// Decodes the file from the `given` encoding. Without one, a file that is not UTF-8 and has no
/// byte-order mark is taken to be in the `expected` encoding, or else in the one that is detected.
DecodedText decode_text(std::string_view file, const std::string& given,
                        const std::string& expected);

}  // namespace gpupca::io::detail
