#include "apps/option_values.hpp"

#include <CLI/StringTools.hpp>
#include <charconv>

namespace gpupca::app {
namespace {

template <class Number>
bool parse_all_of(const std::string& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

Components parse_components(const std::string& text) {
  if (text == "all") return Components::all();
  if (text == "mle") return Components::mle();
  if (text == "intrinsic") return Components::intrinsic();
  if (Index count = 0; parse_all_of(text, count)) return count;
  if (double fraction = 0; parse_all_of(text, fraction)) return Components::variance(fraction);
  throw InputError("-k takes a count, a fraction between 0 and 1, mle, intrinsic or all, not '" +
                   text + "'");
}

std::vector<Index> parse_counts(const std::string& text, char separator) {
  std::vector<Index> counts;
  for (const std::string& part : CLI::detail::split(CLI::detail::to_lower(text), separator)) {
    if (!parse_all_of(part, counts.emplace_back()) || counts.back() < 0) return {};
  }
  return counts;
}

io::ImageShape parse_shape(const std::string& flag, const std::string& text, bool may_have_colour) {
  const std::vector<Index> sizes = parse_counts(text, 'x');
  const bool colour = may_have_colour && sizes.size() == 3 && (sizes[2] == 1 || sizes[2] == 3);
  const auto is_side = [](Index size) { return size > 0 && size <= 1 << 26; };
  if ((sizes.size() != 2 && !colour) || !is_side(sizes[0]) || !is_side(sizes[1])) {
    throw InputError(flag + " takes a height and a width, such as 112x92, not '" + text + "'");
  }
  return {sizes[0], sizes[1], colour ? sizes[2] : 1};
}

io::Size parse_size(const std::string& flag, const std::string& text) {
  const io::ImageShape shape = parse_shape(flag, text, false);
  return {shape.height, shape.width};
}

io::Crop parse_crop(const std::string& text) {
  const std::size_t at = text.find('@');
  const io::Size size = parse_size("--crop", text.substr(0, at));
  if (at == std::string::npos) return {size};
  const std::vector<Index> corner = parse_counts(text.substr(at + 1), ',');
  if (corner.size() != 2) throw InputError("--crop takes HxW or HxW@TOP,LEFT, not '" + text + "'");
  return {size, corner[0], corner[1]};
}

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() == 1) return text[0];
  throw InputError("--delimiter takes one character, tab or space, not '" + text + "'");
}

}  // namespace gpupca::app
