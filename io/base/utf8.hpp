#pragma once

#include <string>
#include <string_view>

#include "core/base/detail.hpp"
#include "gpupca/export.hpp"

/// Users' text: converting it, and making it safe to show.
namespace gpupca::io::detail {

/// `encoding` is one of iconv's names. Throws InputError if it is not, or the text is not in it.
std::string to_utf8(std::string_view text, const std::string& encoding);
bool is_utf8(std::string_view text);
/// With an escape such as \xE9 for each byte that is not UTF-8, so that different names stay so.
GPUPCA_API std::string valid_utf8(std::string_view text);
/// valid_utf8, with a space for each control character and noncharacter, which would steer a
/// terminal or break an SVG file.
GPUPCA_API std::string printable(std::string_view text);
/// Valid UTF-8 of at most `most` characters, with an ellipsis in place of its middle if need be.
std::string abridged(const std::string& text, std::size_t most);
/// The order of people's lists, with numbers by their value: s2 comes before s10.
GPUPCA_API bool naturally_before(const std::string& a, const std::string& b);

/// Of the ASCII letters only.
std::string lower_case(std::string_view text);
/// The start of a user's text, in quotes and on one line, for a message.
std::string excerpt(std::string_view text);

}  // namespace gpupca::io::detail
