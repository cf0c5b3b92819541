#include "io/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "io/files.hpp"

namespace gpupca::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 10000;  // NumPy's own limit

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
  const Index size = array.item_size;
  const bool sized = size == 1 || size == 2 || size == 4 || size == 8;
  const bool known = (array.kind == 'b' && size == 1) || (array.kind == 'f' && sized && size > 1) ||
                     ((array.kind == 'i' || array.kind == 'u') && sized) ||
                     (array.kind == 'S' && size > 0);
  if (!known)
    throw FileError(fmt::format("it holds '{}', not real numbers of up to 64 bits", name));
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(kMagic); }

StoredArray parse_npy(std::string_view file, std::shared_ptr<const void> owner) {
  if (!is_npy(file)) throw FileError("it is not a .npy array");
  const std::size_t start = file.size() > 6 && file[6] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  if (file.size() >= start) std::memcpy(&length, file.data() + 8, start - 8);
  if (file.size() < start + length) throw FileError("it is truncated within its header");
  const nlohmann::json header =
      length <= kMaxHeaderBytes ? parse_header(file.substr(start, length)) : nlohmann::json();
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
  array.bytes = file.substr(start + length);
  array.owner = std::move(owner);
  auto claimed = static_cast<double>(array.item_size);
  auto without_zeros = claimed;
  for (const Index size : array.shape) {
    claimed *= static_cast<double>(size);
    without_zeros *= static_cast<double>(std::max<Index>(size, 1));
  }
  if (!(claimed <= static_cast<double>(array.bytes.size())) || without_zeros > 0x1p60) {
    throw FileError(fmt::format("it is truncated: a shape of {} takes {} bytes, but it holds {}",
                                fmt::join(array.shape, " x "), claimed, array.bytes.size()));
  }
  array.bytes = array.bytes.substr(0, static_cast<std::size_t>(claimed));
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
  if (type == ElementType::uint8) return "|u1";
  return fmt::format("<{}{}", name_of(type).front(), size_of(type));
}

std::string_view bytes_of(MatrixView packed) {
  return {static_cast<const char*>(packed.data),
          static_cast<std::size_t>(packed.rows * packed.cols * size_of(packed.type))};
}

void save_npy(const std::filesystem::path& path, MatrixView matrix) {
  NewFile file(path);
  file.write(npy_header(descr_of(matrix.type), {matrix.rows, matrix.cols}));
  if (matrix.col_stride == 1 && matrix.row_stride == matrix.cols) {
    file.write(bytes_of(matrix));
  } else {
    const Index step = 1 + (Index{1} << 20) / (matrix.cols + 1);
    for (Index first = 0; first < matrix.rows; first += step) {
      const MatrixView rows = matrix.row_range(first, std::min(step, matrix.rows - first));
      file.write(bytes_of(Matrix(rows, matrix.type)));
    }
  }
  file.commit();
}

}  // namespace gpupca::io
