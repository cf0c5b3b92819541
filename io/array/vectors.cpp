#include "io/array/vectors.hpp"

#include <fmt/format.h>

#include <cstring>

#include "gpupca/error.hpp"

namespace gpupca::io::detail {
namespace {

// By the third byte of an IDX file, from 8.
constexpr std::string_view kIdxKinds = "ui?iiff";
constexpr std::string_view kIdxSizes = "11?2448";

std::uint32_t word_at(std::string_view file, Index offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, file.data() + offset, sizeof(word));
  return word;
}

}  // namespace

bool is_idx(std::string_view file) {
  return file.size() >= 4 && file[0] == 0 && file[1] == 0 && file[2] >= 8 && file[2] <= 14 &&
         kIdxKinds[file[2] - 8] != '?' && file[3] >= 1 && file[3] <= 8;
}

StoredArray parse_idx(Bytes file) {
  StoredArray array;
  array.kind = kIdxKinds[file.view[2] - 8];
  array.item_size = kIdxSizes[file.view[2] - 8] - '0';
  array.swapped = array.item_size > 1;
  const Index start = 4 + 4 * Index{file.view[3]};
  if (std::ssize(file.view) < start) throw FileError("it is truncated within its header");
  for (Index offset = 4; offset < start; offset += 4) {
    array.shape.push_back(__builtin_bswap32(word_at(file.view, offset)));
  }
  file.view.remove_prefix(start);
  array.take_entries(std::move(file));
  return array;
}

std::optional<ElementType> vecs_type(std::string_view extension) {
  if (extension == ".fvecs") return ElementType::float32;
  if (extension == ".bvecs") return ElementType::uint8;
  if (extension == ".ivecs") return ElementType::int32;
  return std::nullopt;
}

Data parse_vecs(Bytes file, ElementType type) {
  const Index size = std::ssize(file.view);
  const Index length = size >= 4 ? word_at(file.view, 0) : 0;
  const Index record = 4 + length * size_of(type);
  if (length == 0 || size % record != 0) {
    throw FileError(fmt::format("it is truncated or damaged: {} bytes are not whole vectors of {}",
                                size, length));
  }
  for (Index offset = 0; offset < size; offset += record) {
    if (word_at(file.view, offset) == length) continue;
    throw FileError(fmt::format("vector {} has length {}, but the first has {}", offset / record,
                                word_at(file.view, offset), length));
  }
  Data data;
  data.view = {file.view.data() + 4, type, size / record, length, record / size_of(type), 1};
  data.owner = std::move(file.owner);
  return data;
}

}  // namespace gpupca::io::detail
