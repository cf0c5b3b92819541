#include "io/array/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "gpupca/error.hpp"

namespace gpupca::io::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

/// The header is a Python literal, a few respellings away from JSON.
nlohmann::json parse_header(std::string_view literal) {
  std::string json;
  for (const char c : literal) {
    const char before = json.empty() ? ' ' : json.back();
    if (c == ' ' || (c == 'L' && before >= '0' && before <= '9')) continue;
    if ((c == ')' || c == '}') && before == ',') json.pop_back();
    constexpr std::string_view kFrom = "'()TF";
    const std::size_t place = kFrom.find(c);
    json += place == std::string_view::npos ? c : "\"[]tf"[place];
  }
  return nlohmann::json::parse(json, nullptr, false);
}

void read_descr(const nlohmann::json& descr, StoredArray& array) {
  const std::string name = descr.is_string() ? descr.get<std::string>() : "records";
  array.kind = name.size() >= 3 && name.size() <= 9 ? name[1] : '?';
  array.item_size = array.kind == '?' ? 0 : std::atoll(name.c_str() + 2);
  array.swapped = name.starts_with('>');
  if (array.kind == 'U') array.item_size *= 4;
  const Index size = array.item_size;
  const bool sized = size == 1 || size == 2 || size == 4 || size == 8;
  const bool real = (sized && size > 1) || size == sizeof(long double);
  const bool known = (array.kind == 'b' && size == 1) || (array.kind == 'f' && real) ||
                     ((array.kind == 'i' || array.kind == 'u') && sized) ||
                     (array.holds_text() && size > 0);
  if (known) return;
  const std::string kind = array.kind == 'c' ? "complex numbers"
                           : name == "|O"    ? "Python objects"
                                             : name;
  throw FileError(fmt::format("it holds {}, not real numbers", excerpt(kind)));
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(kMagic); }

StoredArray parse_npy_header(std::string_view& file) {
  if (!is_npy(file)) throw FileError("it is not a .npy array");
  const std::size_t start = file.size() > 6 && file[6] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  if (file.size() >= start) std::memcpy(&length, file.data() + 8, start - 8);
  if (file.size() < start + length) throw FileError("it is truncated within its header");
  const nlohmann::json header = start + length <= kMaxNpyHeaderBytes
                                    ? parse_header(file.substr(start, length))
                                    : nlohmann::json();
  const auto is_size = [](const nlohmann::json& size) {
    return size.is_number_unsigned() && size.get<std::uint64_t>() < std::uint64_t{1} << 48U;
  };
  if (!header.contains("descr") || !header.contains("fortran_order") || !header.contains("shape") ||
      !header["fortran_order"].is_boolean() || !header["shape"].is_array() ||
      !std::all_of(header["shape"].begin(), header["shape"].end(), is_size)) {
    throw FileError("its .npy header is damaged");
  }

  StoredArray array;
  read_descr(header["descr"], array);
  array.fortran_order = header["fortran_order"];
  array.shape = header["shape"].get<std::vector<Index>>();
  file.remove_prefix(start + length);
  return array;
}

StoredArray parse_npy(Bytes file) {
  StoredArray array = parse_npy_header(file.view);
  array.take_entries(std::move(file));
  return array;
}

std::string npy_header(std::string_view descr, const std::vector<Index>& shape) {
  std::string literal = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                    descr, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  literal.append(63 - (literal.size() + 10) % 64, ' ').push_back('\n');  // the data starts aligned
  const std::string version_and_length = {1, 0, static_cast<char>(literal.size() % 256),
                                          static_cast<char>(literal.size() / 256)};
  return std::string(kMagic) + version_and_length + literal;
}

std::string descr_of(ElementType type) {
  return fmt::format("{}{}{}", size_of(type) == 1 ? '|' : '<', name_of(type).front(),
                     size_of(type));
}

}  // namespace gpupca::io::detail
